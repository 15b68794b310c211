<?xml version="1.0" encoding="UTF-8"?>
<quiz identifier="{{ ident }}" xmlns="http://canvas.instructure.com/xsd/cccv1p0">
<title>{{ quiz.title }}</title>
<quiz_type>assignment</quiz_type>
<points_possible>{{ quiz.pools | length }}</points_possible>
<allowed_attempts>1</allowed_attempts>
<shuffle_answers>true</shuffle_answers>
{# Whoever finishes first must not get worked answers to pass on. #}
<hide_results>always</hide_results>
<available>false</available>
</quiz>
