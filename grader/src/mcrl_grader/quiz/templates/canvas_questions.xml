<?xml version="1.0" encoding="UTF-8"?>
{% macro material(html) %}<material><mattext texttype="text/html">{{ html }}</mattext></material>{% endmacro %}
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
<assessment ident="{{ ident }}" title="{{ quiz.title }}">
<section ident="root_section">
{% for pool in quiz.pools %}
{% set group = ident ~ "_" ~ loop.index %}
<section ident="{{ group }}" title="{{ pool.kind.title | one_line }}">
<selection_ordering><selection><selection_number>1</selection_number><selection_extension><points_per_item>1</points_per_item></selection_extension></selection></selection_ordering>
{% for question in pool.questions %}
<item ident="{{ group }}_{{ loop.index }}" title="{{ pool.kind.title | one_line }}, version {{ loop.index }}">
<itemmetadata><qtimetadata>
<qtimetadatafield><fieldlabel>question_type</fieldlabel><fieldentry>multiple_choice_question</fieldentry></qtimetadatafield>
<qtimetadatafield><fieldlabel>points_possible</fieldlabel><fieldentry>1</fieldentry></qtimetadatafield>
</qtimetadata></itemmetadata>
<presentation>
{{ material("<div>" + question.html + "</div>") }}
<response_lid ident="response1" rcardinality="Single"><render_choice>
{% for choice in question.choices %}
<response_label ident="{{ loop.index }}">{{ material(choice.text | html) }}</response_label>
{% endfor %}
</render_choice></response_lid>
</presentation>
<resprocessing>
<outcomes><decvar varname="SCORE" vartype="Decimal" minvalue="0" maxvalue="100"/></outcomes>
<respcondition continue="Yes"><conditionvar><other/></conditionvar><displayfeedback feedbacktype="Response" linkrefid="general_fb"/></respcondition>
{% for choice in question.choices %}
<respcondition continue="Yes"><conditionvar><varequal respident="response1">{{ loop.index }}</varequal></conditionvar><displayfeedback feedbacktype="Response" linkrefid="{{ loop.index }}_fb"/></respcondition>
{% endfor %}
{# Last, because Canvas takes a choice's weight from the last condition that names it. #}
<respcondition continue="No"><conditionvar><varequal respident="response1">{{ question.key + 1 }}</varequal></conditionvar><setvar varname="SCORE" action="Set">100</setvar></respcondition>
</resprocessing>
<itemfeedback ident="general_fb"><flow_mat>{{ material(question | steps_html) }}</flow_mat></itemfeedback>
{% for choice in question.choices %}
<itemfeedback ident="{{ loop.index }}_fb"><flow_mat>{{ material(choice.feedback | html) }}</flow_mat></itemfeedback>
{% endfor %}
</item>
{% endfor %}
</section>
{% endfor %}
</section>
</assessment>
</questestinterop>
