"""Mask passwords, tokens and keys in text. Every pattern takes time in proportion to the text."""

from __future__ import annotations

import re

from . import regex

MASK = "********"

#: Words that mark a name as a secret's. `token` excludes what training logs print, such as `tokens_per_second`.
_SECRET_WORD = r"""(?: pass(?:w(?:or)?d|phrase) | secret | [-_]jwt | [-_]pwd
    | token (?! i[sz] | s?[-_](?:per|ids?\b|count|len) | s["']?[ =:]{1,3}[\d.,]+(?![\w-]) )
    | (?:api|access|private|secret|account|auth|client|encryption|license|master|signing|subscription)[-_]?key )"""
#: These also occur in prose before a colon, as in munge's "Failed to encode credential: ...".
_WEAKER_WORD = r"""(?: (?:storage|jobcomp|db|ssh|_|\b)pass\b | \bpwd(?==[^/]) | credentials? | cookie | session[-_]?id
    | (?:_|\b)auth(?:orization)?\b )"""
#: The closing mark is optional, because a line may be cut short. What is masked already is left as it is.
_VALUE = r"""(?!\*{8}[^\w\s]{0,8}(?:\s|$))
    (?: \\"(?:[^\\\n]|\\(?!"))*(?:\\")? | b?"(?:[^"\\\n]|\\.)*"? | b?'[^'\n]*'? | \[[^\]\n]+\]?
    | (?![{\[](?:\s|["'}\]]|$)) [^\s,] (?: [^\s,] | ,(?![\s"']|[\w-]{1,40}=|$) )* )"""
_CLOSING_QUOTE = r"""(?:\\?["']\]?)"""
_SCHEME = r"(?:bearer|basic|token|negotiate|digest|apikey)"

#: In each, the first group stays and the rest is the secret.
_AFTER_A_LABEL = (
    # Headers, of which all that follows is the secret.
    rf"""(\b(?:authorization|cookie): [ \t]* (?:{_SCHEME}[ ])?) [^\s"'] [^\n"']*""",
    rf"""(\bauthorization=[ \t]* {_SCHEME}[ ]) [^\s"']+""",
    r"(\bbearer[ ]+) (?=[a-z]{0,40}[\d._~+/=-]|[a-z]{16}) [\w.~+/=*-]{6,}",
    # NAME=VALUE, "NAME": VALUE, and the way in which NCCL reports a variable.
    rf"""((?:{_SECRET_WORD}|{_WEAKER_WORD}) [\w-]{{0,40}}
        (?: {_CLOSING_QUOTE}?[ \t]*=>? | {_CLOSING_QUOTE}[ \t]*: | [ ]set[ ](?:by[ ]environment[ ])?to[ ] ) [ \t]*)
        {_VALUE}""",
    # NAME: VALUE. After a slash the word is a file's name, and what follows is an error about it.
    rf"((?<!/) (?:{_SECRET_WORD}|\bapi[ ]key) (?:[-_]key)? [ ]?:(?!:) [ \t]*) {_VALUE}",
    r"(<(?:password|secret|token|api[-_]?key)>) [^<\s]+(?=</)",
    # Any other key, if its value is too long for a cache key or an RDMA key.
    r"""([-_]key ["']?[ ]?[=:][ ]?["']?) (?!/) [\w+/=-]{20,}""",
    r"""((?<![\w-]) --[\w-]{1,40}[-_]key[ ]+["']?) (?![-/]) [\w+/=-]{20,}""",
    r"""([?&](?:sig|key|code|(?:x-amz-|x-goog-)?signature)=) [^\s&"']+""",
    # Command lines, also as Python prints a list of arguments.
    rf"""((?<![\w-]) --?[\w-]{{0,40}}? {_SECRET_WORD} (?:[-_]key)? (?:[ ]+|["'],[ ]?)) (?!-) {_VALUE}""",
    rf"(\b(?:sshpass|(?:docker|podman|helm[ ]registry)[ ]login)\b [^\n]{{0,200}}? [ ]-p[ ]?) {_VALUE}",
    r"""((?<!\S) (?:-u|--user|--proxy-user|--creds) [ =]["']? [^\s:]{1,64}:) (?!\d+\b) [^\s"']+""",
    r"(\bwandb[ ]login[ ](?:--\w+[ ])?) \w{20,}",
    # A login in a URL. A password may hold a slash, and a proxy is often given without a scheme.
    r"""(://) (?: [^/\s"']+ | [^/\s"':@\[]+ : (?!\d+/) [^\s"'@]{1,256} ) (?=@)""",
    r"""((?<![^\s="']) [\w.-]{1,64}:) (?![\d*]+@) [^\s"'@/:]{1,128} (?=@(?!sha256:)\w)""",
    r"(hooks\.slack\.com/services/) [\w/]+",
)
#: What issuers put at the start of their tokens, so that scanners can find them.
_BY_SHAPE = r"""(?<![\w-]) (?:
      (?:hf|gh[pousr]|npm|api_org|gsk|[sr]k_live|[sr]k_test)_[A-Za-z0-9]{16,}
    | (?:github_pat_|dckr_pat_|wandb_v1_|glpat-|nvapi-|pypi-AgE|sk-|xox[abeprs]-|AIza|ya29\.|hv[sb]\.)[\w-]{16,}
    | A[KS]IA[0-9A-Z]{16}\b
    | eyJ[\w-]{8,}(?:\.[\w-]*){1,4} )
    | -----BEGIN[ ][A-Z ]{0,20}PRIVATE[ ]KEY[A-Z ]{0,10}----- (?:(?!-----END)[\s\S])*
    # Only encoded data is this long. Mask it without a label, which may have been cut off.
    | (?<![\w+/=.-]) (?=[A-Za-z_+/=.-]{0,99}\d) [\w+/=.-]{1000,}"""
#: A quick filter. Most text has none of these, and the patterns in _AFTER_A_LABEL then need not be compiled.
_MAY_HAVE_A_LABEL = regex.lazy(
    r"pass|pwd|secret|token|key|jwt|cred|cookie|session|auth|bearer|login|slack|@|[?&]\w|-u[ =]|-user"
)


def without_secrets(text: str) -> str:
    text = re.sub(_BY_SHAPE, MASK, text, flags=re.VERBOSE)
    if _MAY_HAVE_A_LABEL.search(text.lower()):
        for pattern in _AFTER_A_LABEL:
            text = re.sub(pattern, rf"\1{MASK}", text, flags=re.VERBOSE | re.IGNORECASE)
    return text
