"""The student's process. Nothing here is trusted once student code has run."""

import io
import marshal
import pickle
import random
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import IO, Any, assert_never

import msgspec
import numpy as np

from mcrl import stand_ins
from mcrl.following.draws import Deck
from mcrl.following.walks import Path
from mcrl.libraries import WALLS
from mcrl.public import load_pack, observe_all
from mcrl.submission import BrokenDefinition, Cell, NotAttempted, Program
from mcrl.values import plain, printable
from mcrl_grader.sandbox import drawing, editing, helpers, requests
from mcrl_grader.sandbox.cases import LiveCase, repeat_first_given
from mcrl_grader.sandbox.constants import whole_numbers
from mcrl_grader.sandbox.following import Follower, excess
from mcrl_grader.sandbox.generator import seeded
from mcrl_grader.sandbox.protocol import (
    LENGTH,
    MAX_REPLY_BYTES,
    TOO_LARGE,
    Failure,
    HelperCall,
    Reply,
    frame,
)

_USUAL_IMPORTS = ("collections", "copy", "dataclasses", "fractions", "statistics", "numpy.ma")
_USUAL_DISPLAYS = ("matplotlib.pyplot", "IPython.display", "tqdm.auto", "tqdm.notebook")
_RECURSION_LIMIT = 10_000  # a recursive return on a long episode is right work
_REHEARSAL = "import numpy as np\nT = []\nT.append(1)\ndef f(x: int): return T\n%time f(1)"
_USUAL_SCALARS = {np.int64: int, np.float64: float, np.bool_: bool}


def _sendable(value: Any) -> Any:
    """`plain`, with a short cut for what a simulator returns many thousands of."""
    convert: Any = _USUAL_SCALARS.get(type(value), plain)
    return convert(value)


_encode = msgspec.msgpack.Encoder(enc_hook=_sendable, decimal_format="number").encode


class Unsendable(Exception):
    pass


def warm_up() -> None:
    """Load what nearly every submission needs, so that no child pays for it."""
    stand_ins.replace_displays()
    for name in (*_USUAL_IMPORTS, *_USUAL_DISPLAYS, "mcrl.maths", "mcrl.public.exact"):
        import_module(name)
    seeded(0).choice(2)
    np.median([np.std([0.0])])
    Program([Cell("", _REHEARSAL)], ["f"]).load("f")


def serve(reader: IO[bytes], writer: IO[bytes]) -> None:
    Child(reader, writer).run()


class Child:
    """Serves the trusted process's requests, with one reply to each batch of them."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader, self._writer = reader, writer
        self._output = stand_ins.Output()
        self._program = Program([], [])
        self._name = ""
        self._helpers: Sequence[str] = ()
        self._loaded: dict[str, Any] = {}
        self._instances: dict[int, Any] = {}  # of right classes that stand in for a student's
        self._followers: dict[Deck | None, Follower] = {}
        self._reply, self._room = Reply(), 0

    def run(self) -> None:
        sys.stdin = io.StringIO()
        sys.setrecursionlimit(_RECURSION_LIMIT)
        self._send(Reply())
        while batch := self._receive():
            self._reply = reply = Reply()
            self._room = MAX_REPLY_BYTES
            try:
                for request in pickle.loads(batch):
                    self._handle(request)
            except BaseException as error:
                reply.failure = self._failure(error)
            reply.output = printable(self._output.take())
            self._send(reply)

    def _handle(self, request: requests.Request) -> None:
        match request:
            case requests.Open(cells, exercises):
                self._program = Program(cells, exercises)
            case requests.Select():
                self._select(request)
            case requests.Reseed(seed):
                random.seed(seed)
                np.random.seed(seed % 2**32)
            case requests.Read():
                self._return(self._load())
            case requests.Call(cases, times, seed):
                self._call(cases, times, seed)
            case requests.Repeat(packed, seed, records):
                for turn, record in enumerate(records):
                    self._return(repeat_first_given(packed, seed, turn, record))
            case requests.DrawFigure():
                self._return(drawing.pixels(self._load_afresh))
            case requests.Walk():
                self._return_paths(self._follower(request.deck, request.case).walk(request))
            case requests.Retrace(pickled, deck, as_proof):
                scripts = pickle.loads(pickled)
                self._return_paths(self._follower(deck, scripts[0][0]).retrace(scripts, as_proof))
            case requests.FindExcess():
                self._return(excess(self._program, self._name, self._right_helpers(), request))
            case requests.ListNumbers():
                self._return(whole_numbers(self._load()))
            case requests.ListUses():
                for name in sorted(self._program.uses(self._name)):
                    self._return(name)
            case requests.FindEditor(names, calls):
                self._find_editor(names, calls)
            case requests.ListReadings():
                self._reply.values += self._program.other_readings(self._name)
            case requests.FindBorrowed(off_limits):
                if borrowed := self._program.form(self._name).borrowed(off_limits):
                    self._return(borrowed)
            case requests.QuoteRecovered():
                for name in sorted(self._program.recovered):
                    self._reply.values += [name, self._program.form(name).text]
            case requests.ExplainDoubt(is_function, status):
                form = self._program.form(self._name)
                if doubt := form.doubt(
                    should_be_function=is_function, timed_out=status == "timeout"
                ):
                    self._reply.values += [doubt, form.text]
            case requests.ListSetupErrors():
                for error in self._program.setup_errors(self._name):
                    self._return(error)
            case requests.Observe(public_code):
                public = load_pack(marshal.loads(public_code))
                self._return(observe_all(public[self._name], self._load_afresh))
            case requests.RunHelper(name, arguments, count, seed):
                if name not in self._loaded:
                    self._loaded[name] = self._program.load(name)
                helper = self._loaded[name]
                for part in helpers.answer(helper, self._instances, arguments, count, seed):
                    self._return(part)
            case _:
                assert_never(request)

    def _select(self, request: requests.Select) -> None:
        self._name, self._helpers = request.exercise, request.right_helpers
        self._program.readings = dict(request.readings)
        self._output.room = request.output_room
        self._loaded.clear()
        self._followers.clear()
        # What one exercise did to these must not cost the next.
        sys.stdout = sys.stderr = self._output
        warnings.simplefilter("ignore")
        np.seterr(all="ignore")

    def _call(self, cases: list[bytes], times: int, seed: int) -> None:
        function, rng = self._load(), None
        for number, packed in enumerate(cases, 1):
            case = LiveCase(packed, rng, seed, number)
            rng = case.rng
            for _ in range(times):
                if type(value := case.result_of(function)) is int and -128 < value < 128:
                    self._reply.values.append(value)  # a card or a total: too small to need a limit
                else:
                    self._reply.values.append(self._encoded(value))
                if case.record is not None:
                    self._reply.traces.append(self._encoded(case.record))
                    case.record.clear()

    def _find_editor(self, names: Sequence[str], calls: Sequence[requests.Call]) -> None:
        load = self._program.load
        watched = {name: editing.watched(name, load(name)) for name in names}
        self._loaded[self._name] = load(self._name, watched)
        try:
            for call in calls:
                with suppress(Exception):
                    self._call(call.cases, call.times, call.seed)
            self._reply.values = []
        except editing.Edited as edited:
            self._reply.values = list(edited.args)
        self._reply.traces = []

    def _follower(self, deck: Deck | None, case: bytes) -> Follower:
        if self._name not in self._loaded:  # what it imports on first use must see real generators
            self._call([case], 1, 0)
            self._reply.values.clear()
        if deck not in self._followers:
            load, right = self._program.load, self._right_helpers()
            self._followers[deck] = Follower(load, self._name, right, deck, _encode)
        return self._followers[deck]

    def _return_paths(self, paths: Sequence[Path | None]) -> None:
        self._reply.values += [path and (*path[:-1], msgspec.Raw(path.result)) for path in paths]

    def _load(self) -> Any:
        if self._name not in self._loaded:
            self._loaded[self._name] = self._load_afresh()
        return self._loaded[self._name]

    def _load_afresh(self) -> Any:
        return self._program.load(self._name, self._right_helpers())

    def _right_helpers(self) -> dict[str, Callable[..., Any]]:
        return {name: helpers.proxy(name, self._ask) for name in self._helpers}

    def _return(self, value: Any) -> None:
        self._reply.values.append(self._encoded(value))

    def _encoded(self, value: Any) -> msgspec.Raw:
        """Encoded at once, since the next call may reuse the object."""
        try:
            data = _encode(value)
        except RecursionError as error:
            raise Unsendable("The result is not plain data: it is nested too deeply.") from error
        except (TypeError, OverflowError, UnicodeError) as error:
            raise Unsendable(f"The result is not plain data: {error}") from error
        self._room -= len(data)
        if self._room < 0:
            raise Unsendable(TOO_LARGE)
        return msgspec.Raw(data)

    def _failure(self, error: BaseException) -> Failure:
        if isinstance(error, NotAttempted):
            return Failure("not_attempted", "")
        if isinstance(error, BrokenDefinition):
            return Failure("broken", printable(str(error)))
        if isinstance(error, MemoryError):
            return Failure("memory", "")
        message = str(error) if isinstance(error, Unsendable) else self._program.describe(error)
        if isinstance(error, PermissionError) or "can't start new thread" in message:
            message += f"\n{WALLS}"
        return Failure("raised", printable(message))

    def _ask(self, call: HelperCall) -> bytes:
        self._send(call)
        return self._receive()

    def _receive(self) -> bytes:
        header = self._reader.read(LENGTH.size)
        return self._reader.read(LENGTH.unpack(header)[0]) if header else b""

    def _send(self, message: Reply | HelperCall) -> None:
        self._writer.write(frame(_encode(message)))
        self._writer.flush()
