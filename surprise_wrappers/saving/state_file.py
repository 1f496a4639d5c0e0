"""The file that ``save_state`` writes. docs/saving.md describes it."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from surprise_wrappers.saving import migrations, tree
from surprise_wrappers.support.archive import Arrays, Format, Refused

FORMAT = Format("surprise-wrappers state", 3, "save_state")

State = dict[str, Any]
Identity = dict[str, Any]  # what must be equal for a state to mean the same in another wrapper


def write(file: IO[bytes], identity: Identity, state: State) -> None:
    arrays: Arrays = {}
    header = {name: tree.flatten(part, name, arrays) for name, part in state.items()}
    FORMAT.write(file, {"identity": identity, **header}, arrays)


@contextmanager
def reading(
    file: IO[bytes], source: str, identity: Callable[[Identity], Identity], cap: int, fresh: Callable[[], State]
) -> Iterator[State]:
    """The saved state, in today's form. Any fault in it, or in its use, is a ValueError that names ``source``.

    ``identity`` gives the reader's, from the file's. ``fresh`` is called once the file is known to match.
    It clears the reader's state and returns it, for what an older format lacks.
    """
    with FORMAT.reading(file, source, lambda header: cap) as (header, arrays):
        older = header["version"] < FORMAT.version
        theirs = migrations.identity(header, arrays) if older else header["identity"]
        for name, ours in json.loads(json.dumps(identity(theirs))).items():
            if theirs[name] != ours:
                raise Refused(
                    f"was saved with a different {name}: {theirs[name]!s:.200} there, {ours!s:.200} here. "
                    "Build the wrapper with the env and options that saved it."
                )
        state = fresh()
        yield migrations.state(header, arrays, state) if older else {n: tree.rebuild(header[n], arrays) for n in state}
