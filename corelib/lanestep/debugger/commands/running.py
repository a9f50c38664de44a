"""Starting, resuming and ending the program."""

import shlex
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import count, no_arguments, parse_ids
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.running.travel import run_to_kernel
from lanestep.debugger.running.waiting import threads_text

if TYPE_CHECKING:
    from lanestep.debugger.session import Session


@command("run", group="Running", usage="[ARGS]", aliases=("r",))
def run(session: Session, text: str) -> None:
    """Run the program from its start.
    Edited sources are built again first, and breakpoints are kept. ARGS replace the program's
    arguments, and `< FILE` among them feeds it that file."""
    if text:
        set_arguments(session, text)
    session.control.begin()
    session.control.resume()


@command("start", group="Running", usage="[ARGS]")
def start(session: Session, text: str) -> None:
    """Run the program from its start to the first line of its first kernel."""
    if text:
        set_arguments(session, text)
    session.control.begin()
    session.control.report(run_to_kernel(session, beside_users=True))


@command("restart", group="Running")
def restart(session: Session, text: str) -> None:
    """Build the program again if it was edited, and stop at its first kernel.
    Breakpoints are kept, and move with their lines."""
    no_arguments(text)
    start(session, "")


@command("set args", group="Running", usage="[ARGS]")
def set_arguments(session: Session, text: str) -> None:
    """Set the program's arguments for the next run.
    Quotes group words, and `< FILE` feeds the program that file. No shell sees them."""
    lexer = shlex.shlex(text, posix=True, punctuation_chars="<")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise CommandError(f"{error}.") from None
    input_file = None
    if "<" in words:
        at = words.index("<")
        if at + 1 == len(words):
            raise CommandError('"<" must be followed by a file name.')
        input_file = words[at + 1]
        del words[at : at + 2]
    if "\0" in text:
        raise CommandError("An argument cannot hold a NUL.")
    session.target.arguments, session.target.input_file = words, input_file


@command("show args", group="Running")
def show_arguments(session: Session, text: str) -> None:
    session.console.say(f'The program\'s arguments are "{shlex.join(session.target.arguments)}".')


@command("continue", group="Running", usage="[N]", aliases=("c", "cont", "fg"), repeats=True)
def continue_(session: Session, text: str) -> None:
    """Let every wave that is not held run on.
    With N, pass the next N - 1 stops at breakpoints too."""
    session.require_live()
    session.control.resume(passing=max(count(session, text) - 1, 0))


@command("kill", group="Running", aliases=("k",))
def kill(session: Session, text: str) -> None:
    """End the program."""
    no_arguments(text)
    session.require_live()
    session.control.kill()


@command("hold", group="Running", usage="[THREADS | all | others]", complete=lambda *_: ("all", "others"))
def hold(session: Session, text: str) -> None:
    """Keep waves where they are while the rest run.
    With no argument, the focused wave."""
    _set_held(session, text, True)


@command("release", group="Running", usage="[THREADS | all | others]", complete=lambda *_: ("all", "others"))
def release(session: Session, text: str) -> None:
    """Let held waves run again.
    With no argument, the focused wave."""
    _set_held(session, text, False)


def _set_held(session: Session, text: str, held: bool) -> None:
    session.require_live()

    def missing(number: int) -> None:
        raise CommandError(f"Thread {number} is not a resident wave.")

    if text in ("all", "others"):
        spared = session.focus.require_wave().id if text == "others" else None
        waves = [wave for wave in session.machine.waves() if wave.id != spared]
    elif text:
        by_number = {session.threads.number(wave.id): wave for wave in session.machine.waves()}
        waves = [by_number[number] for number in parse_ids(text).pick(by_number, missing)]
    else:
        waves = [session.focus.require_wave()]
    changed = [wave for wave in waves if wave.held != held]
    for wave in changed:
        wave.held = held
    session.generation += 1
    verb = "held" if held else "released"
    session.console.say(
        f"{verb.capitalize()} {threads_text(session, changed)}." if changed else f"No wave was {verb}."
    )


@command("input", group="Running", usage="TEXT")
def send_input(session: Session, text: str) -> None:
    """Give the program a line on its standard input."""
    session.send_input(text + "\n")


@command("end-input", group="Running")
def end_input(session: Session, text: str) -> None:
    """Close the program's standard input."""
    no_arguments(text)
    session.close_input()


@command("info program", group="Running")
def info_program(session: Session, text: str) -> None:
    """Say whether the program runs, and why it last stopped."""
    stop = session.control.stop
    if session.is_live and stop:
        session.console.say(f"Stopped after {session.clock} wave instructions: {stop.summary}.")
    else:
        session.console.say("The program being debugged is not being run.")
