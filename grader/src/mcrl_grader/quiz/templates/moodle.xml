<?xml version="1.0" encoding="UTF-8"?>
<quiz>
{% for pool in quiz.pools %}
{# A slash separates categories, so one within a name is doubled. #}
<question type="category"><category><text>$course$/top/{{ quiz.title | replace("/", "//") }} {{ quiz.identifier[:6] }}/{{ "%02d" | format(loop.index) }} {{ pool.kind.title | one_line | replace("/", "//") }}</text></category></question>
{% for question in pool.questions %}
<question type="multichoice">
<name><text>{{ pool.kind.title | one_line }}, version {{ loop.index }}</text></name>
<questiontext format="html"><text>{{ question.html }}</text></questiontext>
<generalfeedback format="html"><text>{{ question | steps_html }}</text></generalfeedback>
<defaultgrade>1</defaultgrade>
<single>true</single>
<shuffleanswers>true</shuffleanswers>
<answernumbering>ABCD</answernumbering>
{% for choice in question.choices %}
<answer fraction="{{ 100 if loop.index0 == question.key else 0 }}" format="html"><text>{{ choice.text | html }}</text><feedback format="html"><text>{{ choice.feedback | html }}</text></feedback></answer>
{% endfor %}
</question>
{% endfor %}
{% endfor %}
</quiz>
