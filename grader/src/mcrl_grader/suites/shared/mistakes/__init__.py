"""Models of the chapter's algorithms that make mistakes on request, for diagnosis.

Each asks `made` about the names in `glossary.toml`. One name means one misconception in every
exercise, since the class report counts by it.
"""

from pathlib import Path

from mcrl_grader.diagnosis import Glossary

GLOSSARY = Glossary.read(Path(__file__).with_name("glossary.toml"))
