"""The checks, their findings, and where the work goes."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import integer, no_arguments
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.commands.run_settings import KEEP_GOING
from lanestep.debugger.extensions import Extension, always_on
from lanestep.debugger.reverse.search import going_back
from lanestep.debugger.settings import setting
from lanestep.debugger.stops import Stop, StopKind
from lanestep.findings.finding import Finding
from lanestep.findings.profile import render_profile
from lanestep.findings.render import render_finding, render_note, short_path, with_repeats
from lanestep.host.outcomes import Exited, Found, Paused

if TYPE_CHECKING:
    from lanestep.debugger.session import Session


def _apply(session: Session) -> None:
    if not session.is_live:
        return
    inspector = session.inspector
    if session.is_in_past:
        session.settings[CHECKS.name] = "on" if inspector.checks else "off"
        session.settings[PROFILE.name] = "on" if inspector.profiling else "off"
        raise CommandError('The checks and the profile follow the present. "record goto end" returns to it.')
    inspector.checks, inspector.profiling = CHECKS.is_on(session), PROFILE.is_on(session)


CHECKS = setting(
    "checks",
    "off",
    "Whether to look for races, uninitialised values, missed barriers and bad masks.\n"
    "These are the checks of `lanestep check`, and each new finding stops the program. Switched on in\n"
    "mid-run, they take all that has happened so far to be correct; `restart` checks from the start.",
    group="Checks",
    changed=_apply,
)
PROFILE = setting(
    "profile", "off", "Whether to count the work of each kernel and line.", group="Checks", changed=_apply
)


@always_on
class _Observing(Extension):
    def started(self) -> None:
        _apply(self.session)

    def stopped(self, stop: Stop) -> None:
        finding = stop.findings[0] if stop.findings else None
        if finding and finding.moment and finding.moment.clock < self.session.clock:
            advice = f' "finding {finding.number}" goes back to it.' * _is_remembered(self.session, finding)
            self.session.console.say(f"[Stopped just after that moment.{advice}]")


@command("info findings", group="Checks", usage="[N]")
def info_findings(session: Session, text: str) -> None:
    """List what this run has found, or explain finding N in full."""
    findings = session.views.findings()
    if text:
        number = _number(session, text)
        if number > len(findings):
            raise CommandError(f"No finding number {number}.")
        session.console.say(render_finding(findings[number - 1], read=session.sources.lines))
        return
    notes = session.inspector.report.notes if session.is_built else []
    lines = [_row(finding) for finding in findings] + [render_note(note) for note in notes]
    advice = (
        "" if CHECKS.is_on(session) else ' "set checks on" also looks for races and uninitialised values.'
    )
    session.console.say("\n".join(lines) or f"No findings.{advice}")


def _number(session: Session, text: str) -> int:
    if (number := integer(session, text)) < 1:
        raise CommandError("Findings are numbered from 1.")
    return number


def _row(finding: Finding) -> str:
    where = short_path(str(finding.places[0])) if finding.places else "-"
    return f"{finding.number:<3} {finding.kind:<14} {where}  {with_repeats(finding)}"


@command("finding", group="Checks", usage="N")
def go_to_finding(session: Session, text: str) -> None:
    """Go to the lane and the moment of finding N.
    If it has yet to be found the program runs on until it is, past other findings and breakpoints.
    If its moment has passed the device goes back to it, or if the history does not reach that far,
    the program is run again."""
    if not text:
        raise CommandError('Which finding? "info findings" lists them.')
    number, findings = _number(session, text), session.views.findings()
    known = findings[number - 1] if number <= len(findings) else None
    stop = session.control.stop
    if known and session.is_live and stop and any(known is each for each in stop.findings):
        session.control.report(_at(session, known, stop))
    elif known and _is_remembered(session, known):
        session.control.report(_at(session, known, Stop(StopKind.FINDING, "", findings=(known,))))
    else:
        if known:
            session.console.say(f"Running the program again, up to finding {number}.")
        if known or not session.is_live:
            session.control.begin()
        session.control.report(_run_to(session, number, known))


def _is_remembered(session: Session, finding: Finding) -> bool:
    history = session.history
    return bool(history and finding.moment and history.start.clock <= finding.moment.clock)


def _run_to(session: Session, number: int, known: Finding | None) -> Stop:
    """A finding that is already known is recognised by what it is: other settings would number it anew."""
    setting_was = KEEP_GOING.value(session)
    KEEP_GOING.set(session, "on")
    try:
        while True:
            outcome = session.control.advance()
            news = outcome.findings if isinstance(outcome, Found) else []
            wanted = [
                each for each in news if (each.identity == known.identity if known else each.number == number)
            ]
            is_end = isinstance(outcome, Exited | Paused) or (isinstance(outcome, Found) and outcome.fatal)
            if (wanted or is_end) and (stop := session.control.interpret(outcome)):
                break
    finally:
        KEEP_GOING.set(session, setting_was)
    if wanted:
        return _at(session, wanted[0], stop)
    if stop.kind is StopKind.EXITED:
        return replace(stop, before=f"{stop.before}\nThis run had no finding number {number}.")
    return stop


def _at(session: Session, finding: Finding, stop: Stop) -> Stop:
    explanation = render_finding(finding, read=session.sources.lines)
    stop = replace(stop, summary=f"{finding.kind}: {finding.message}", first=explanation)
    moment = finding.moment
    if moment and moment.clock != session.clock and _is_remembered(session, finding):
        with going_back(session) as journey:
            history = journey.history
            is_now = moment.clock >= history.present.clock
            journey.playback.seek(history.present if is_now else history.log.moment_at(moment.clock))
    return (
        replace(stop, wave=moment.wave, lane=moment.lane)
        if moment and session.find_wave(moment.wave)
        else stop
    )


@command("why", group="Checks")
def why(session: Session, text: str) -> None:
    """Say whether the running kernels still advance, and where their waves are.
    Ask again after `continue` and a pause, and it compares the two moments."""
    no_arguments(text)
    session.require_live()
    session.console.say("\n".join(session.inspector.why()))


@command("info profile", group="Checks")
def info_profile(session: Session, text: str) -> None:
    """Show the counts of work for each kernel and line, since `set profile on`."""
    no_arguments(text)
    profile = session.inspector.profile() if session.is_built else None
    if not PROFILE.is_on(session) and not (profile and profile.kernels):
        raise CommandError('Nothing has been counted. Use "set profile on", and then "run" or "continue".')
    session.console.say(
        render_profile(profile, session.sources.lines) if profile else "No kernel has run yet."
    )
