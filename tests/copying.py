"""Simulated classes with planted copies, disguised as students disguise them."""

import ast
import builtins
import re
from itertools import count
from random import Random

from mcrl_grader.course import source
from mcrl_grader.course.layout import Assignment

SYNONYMS = {"the": "this", "so": "thus", "because": "since", "each": "every", "is": "was"}


def answers(text, exercises):
    """For each exercise, its definition with the helpers that it reaches; and the imports."""
    lines, defined, imports = text.split("\n"), {}, []
    for node in ast.parse(text).body:
        first = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])
        code = "\n".join(lines[first - 1 : node.end_lineno])
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(code)
        targets = getattr(node, "targets", [getattr(node, "target", node)])
        for target in (each for top in targets for each in getattr(top, "elts", [top])):
            if name := getattr(target, "name", None) or getattr(target, "id", None):
                defined[name] = code
    found = {}
    for exercise in set(exercises) & set(defined):
        reached = [exercise]
        for name in reached:
            used = set(re.findall(r"\w+", defined[name])) & set(defined)
            reached += sorted(used - {*reached, *exercises})
        found[exercise] = "\n\n".join(dict.fromkeys(defined[name] for name in reversed(reached)))
    return found, imports


class Disguise(ast.NodeTransformer):
    """Renames, mirrors, expands, pads and reorders. Unparsing then drops comments and layout."""

    def __init__(self, tree, exercises, random):
        stored = {n.id for n in ast.walk(tree) if type(n) is ast.Name and type(n.ctx) is ast.Store}
        stored |= {n.name for n in ast.walk(tree) if type(n) is ast.FunctionDef}
        stored |= {n.arg for n in ast.walk(tree) if type(n) is ast.arg}
        own = sorted(stored - {*exercises, *dir(builtins)})
        self.names = {name: f"v{random.randrange(10**6)}" for name in own}
        self.random, self.numbers = random, count()

    def sometimes(self, chance=0.5):
        return self.random.random() < chance

    def visit_Name(self, node):
        return ast.Name(self.names.get(node.id, node.id), node.ctx)

    def visit_arg(self, node):
        return ast.arg(self.names.get(node.arg, node.arg))

    def visit_Constant(self, node):
        if isinstance(node.value, str) and node.value.count(" ") > 15:
            words = [SYNONYMS.get(word, word) for word in node.value.split()]
            return ast.Constant(" ".join(word for word in words if self.sometimes(0.9)))
        return node

    def visit_FunctionDef(self, node):
        self.generic_visit(node)
        node.name = self.names.get(node.name, node.name)
        if self.sometimes():
            padding = self.random.choice(["{0} = 0", "{0} = []\n{0}.append(1)", "print('start')"])
            node.body[:0] = ast.parse(padding.format(f"pad{next(self.numbers)}")).body
        return node

    def visit_Return(self, node):
        self.generic_visit(node)
        if not node.value or self.sometimes():
            return node
        name = f"result{next(self.numbers)}"
        return ast.parse(f"{name} = {ast.unparse(node.value)}\nreturn {name}").body

    def visit_AugAssign(self, node):
        self.generic_visit(node)
        value = ast.unparse(ast.BinOp(node.target, node.op, node.value))
        return ast.parse(f"{ast.unparse(node.target)} = {value}").body if self.sometimes() else node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        if type(node.op) is ast.Mult and self.sometimes():
            node.left, node.right = node.right, node.left
        return node

    def visit_If(self, node):
        self.generic_visit(node)
        if node.orelse and self.sometimes():
            return ast.If(ast.UnaryOp(ast.Not(), node.test), node.orelse, node.body)
        return node

    def visit_While(self, node):
        self.generic_visit(node)
        if type(node.test) is not ast.Constant and self.sometimes(0.3):
            node.body[:0] = ast.parse(f"if not ({ast.unparse(node.test)}): break").body
            node.test = ast.Constant(True)
        return node

    def visit_For(self, node):
        self.generic_visit(node)
        if self.sometimes(0.3):
            node.iter = ast.Call(ast.Name("list", ast.Load()), [node.iter], [])
        return node


def disguised(text, exercises, random):
    tree = ast.parse(text)
    return ast.unparse(ast.fix_missing_locations(Disguise(tree, exercises, random).visit(tree)))


def planted_class(name, originals, size, copies, seed=0, rewritten=0.0):
    """Each student's text, and the planted pairs.

    The originals are all there. Each further student takes every exercise from an original chosen
    at random. In a copy, the share `rewritten` of the exercises is taken in that way too.
    """
    random, authored = Random(seed), source.read(Assignment.built_in(name))
    exercises = list(authored.exercises)
    cut = [answers(text, exercises) for text in originals.values()]

    def written(choices):
        imports = dict.fromkeys(line for _, lines in choices for line in lines)
        body = [found.get(each, "") for each, (found, _) in zip(exercises, choices, strict=True)]
        return "\n".join(imports) + "\n\n" + "\n\n".join(body) + "\n"

    chosen = {each: [found] * len(exercises) for each, found in zip(originals, cut, strict=True)}
    for number in range(size - copies - len(originals)):
        chosen[f"mixed{number}"] = random.choices(cut, k=len(exercises))
    texts = {student: written(choices) for student, choices in chosen.items()} | originals
    chosen["solution"] = [answers(authored.text, exercises)] * len(exercises)
    sources = ["solution", *random.sample(sorted(texts), copies - 1)]
    for number, student in enumerate(sources):
        choices = list(chosen[student])
        for place in random.sample(range(len(choices)), int(len(choices) * rewritten)):
            choices[place] = random.choice(cut)
        texts[f"copy{number}"] = disguised(written(choices), exercises, random)
    return texts, {frozenset((f"copy{n}", student)) for n, student in enumerate(sources)}
