"""Keeps the optimiser from moving work out of a loop that may be waiting.

In `while (!done) if (lock()) { work(); unlock(); done = true; }` it would send the winner straight out of the
loop, where in lock-step it waits for the other lanes with the lock held. Nothing is threaded past a
convergent call, so each round of such a loop ends with one that does nothing.
"""

import re

_FUNCTION = re.compile(r'\ndefine [^@\n]*(@"[^"]*"|@[\w$.-]+)\((?:.*\n)+?\}')
_SYMBOL = re.compile(r'@"[^"]*"|@[\w$.-]+')
_POLL = re.compile(r" = (?:cmpxchg|atomicrmw|load atomic|load volatile) ")
_LOOP_END = re.compile(r"\n  br (?:i1 \S+ )?label %(\S+?),.* !llvm\.loop ")
_MARK = "\n  call void @llvm.sideeffect() convergent"


def pin_loop_ends(text: str) -> str:
    if not _POLL.search(text):
        return text
    bodies = {function[1]: function[0] for function in _FUNCTION.finditer(text)}
    mentions = {name: set(_SYMBOL.findall(body)) for name, body in bodies.items()}
    polling = {name for name, body in bodies.items() if _POLL.search(body)}
    while callers := {name for name in mentions.keys() - polling if mentions[name] & polling}:
        polling |= callers

    def pin(end: re.Match[str]) -> str:
        # The front end writes a loop's blocks in one piece.
        loop = end.string[end.string.rfind(f"\n{end[1]}:", 0, end.start()) : end.start()]
        polls = _POLL.search(loop) or polling.intersection(_SYMBOL.findall(loop))
        return _MARK + end[0] if polls else end[0]

    return _FUNCTION.sub(lambda f: _LOOP_END.sub(pin, f[0]) if f[1] in polling else f[0], text)
