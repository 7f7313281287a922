"""A grammar of expressions over the values of programs/every_kind.py. Most are well typed, and some are not.

In a form, `<kind>` stands for an expression of that kind. Forms without one end the descent.
"""

import re

WORDS = r"""
'' ¦ 'a' ¦ ' ' ¦ ',' ¦ 'ab' ¦ 'a,b,,c' ¦ '  two  words\t' ¦ 'one\r\ntwo\x0b\u2028\n' ¦ "it's A_title" ¦ '-12' ¦ 'x\ty'
'ΟΔΟΣ Σ.ς' ¦ 'ǆß ﬁİ' ¦ '٣²½一' ¦ '\x1c\xa0é' ¦ text ¦ 'Abc Def' ¦ 'aaa'
"""
NUMERALS = r"""
'12' ¦ ' -0_7 ' ¦ '0x_fF' ¦ '0b2' ¦ '00' ¦ '1__0' ¦ '+' ¦ '٣١' ¦ '1e3' ¦ '-.5' ¦ '1_0.2_5' ¦ '1._5' ¦ 'Infinity' ¦ 'z'
'\x1c1' ¦ '\u20031' ¦ b'17' ¦ '' ¦ '0o17' ¦ '1 2' ¦ '5.' ¦ '1e' ¦ '--1'
"""

GRAMMAR = {
    "small": "0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ -2 ¦ 5 ¦ 9 ¦ True",
    "word": WORDS,
    "numeral": NUMERALS,
    "bounds": " ¦ , <small> ¦ , <small>, <small> ¦ , None, <small>",
    "int": """
        0 ¦ 7 ¦ -3 ¦ 25 ¦ 1250 ¦ huge ¦ 2**63 ¦ <small> ¦ len(<sized>) ¦ abs(<int>) ¦ sum(<ints>) ¦ sum(<ints>, <int>)
        max(<ints>) ¦ min(<ints>, default=<int>) ¦ max(<int>, <int>, key=<test>) ¦ min(*<ints>, <int>) ¦ round(<float>)
        round(<int>, <small>) ¦ int(<float>) ¦ int(<numeral>) ¦ int(<numeral>, 0) ¦ int(<numeral>, base=16) ¦ ord(<str>)
        pow(<int>, <small>, <int>) ¦ divmod(<int>, <int>)[<small>] ¦ (<int> + <int>) ¦ (<int>).bit_length()
        <str>.find(<word><bounds>) ¦ <str>.rfind(<word><bounds>) ¦ <str>.count(<word><bounds>) ¦ <str>.index(<word>)
        <list>.count(<int>) ¦ <list>.index(<small><bounds>) ¦ <dict>.get(<word>, <int>) ¦ next(iter(<ints>), <int>)
        next(n for n in <ints> if n > <small>) ¦ (lambda a, b=<int>: a - b)(<int>) ¦ <bytes>.find(<bytes><bounds>)
    """,
    "float": """
        0.1 ¦ -2.5 ¦ 0.5 ¦ 2.675 ¦ 1e16 ¦ -0.0 ¦ 1e-7 ¦ 1234567.891 ¦ 1e999 ¦ float(<int>) ¦ float(<numeral>)
        round(<float>, <small>) ¦ abs(<float>) ¦ sum([<float>, 0.1, <int>, <float>, 0.2]) ¦ (<int> / 7)
        sum((n / 10 for n in <ints>), <float>) ¦ divmod(<float>, <small>)[1] ¦ pow(2.0, <small>)
    """,
    "bool": """
        True ¦ any(<ints>) ¦ all(n > <small> for n in <ints>) ¦ any(1 / n > 1 for n in <ints>) ¦ bool(<any>)
        (<int> in <ints>) ¦ (<word> not in <strs>) ¦ <str>.startswith(<word><bounds>) ¦ <str>.endswith((<word>, <word>))
        <str>.isalpha() ¦ <str>.isdigit() ¦ <str>.isnumeric() ¦ <str>.isspace() ¦ <str>.islower() ¦ <str>.isupper()
        <str>.istitle() ¦ <str>.isalnum() ¦ <str>.isidentifier() ¦ <str>.isprintable() ¦ <bytes>.isalnum()
        isinstance(<any>, <class>) ¦ isinstance(<any>, (<class>, <class>)) ¦ isinstance(<any>, <class> | None)
        (type(<any>) is <class>) ¦ callable(<any>) ¦ hasattr(<any>, 'count') ¦ hasattr(<any>, 'content')
        <set>.issubset(<ints>) ¦ <set>.issuperset(<list>) ¦ <set>.isdisjoint(<list>) ¦ (<dict>.keys() == <dict>.keys())
        (<dict>.items() <= <dict>.items()) ¦ ((<word>, <small>) in <dict>.items()) ¦ (<int> in <dict>.values())
    """,
    "class": "int ¦ bool ¦ str ¦ float ¦ list ¦ tuple ¦ dict ¦ bytes ¦ object ¦ Order ¦ type(counts)",
    "str": """
        <word> ¦ <word> ¦ <word> ¦ 'b a' ¦ str(<any>) ¦ repr(<any>) ¦ ascii(<any>) ¦ chr(<small> + 97) ¦ hex(<int>)
        bin(<int>) ¦ oct(<int>) ¦ <str>.lower() ¦ <str>.upper() ¦ <str>.title() ¦ <str>.capitalize() ¦ <str>.swapcase()
        <str>.casefold() ¦ <str>.strip() ¦ <str>.lstrip(<word>) ¦ <str>.rstrip(<word>) ¦ <word>.join(<strs>)
        <str>.replace(<word>, <word>) ¦ <str>.replace(<word>, <word>, <small>) ¦ <str>.removeprefix(<word>)
        <str>.removesuffix(<word>) ¦ <str>.center(<small> + 7, <word>) ¦ <str>.ljust(9) ¦ <str>.rjust(8, 'é')
        <str>.zfill(<small> + 4) ¦ <str>.expandtabs(<small>) ¦ <str>.partition(<word>)[<small>] ¦ max(<strs>, key=len)
        <str>.rpartition(<word>)[<small>] ¦ <str>.translate(str.maketrans(<word>, <word>, 'b')) ¦ type(<any>).__name__
        <bytes>.decode() ¦ <bytes>.decode('ascii', 'replace') ¦ str(<bytes>, 'latin-1') ¦ <bytes>.hex()
        '{} {k!r:>{}}'.format(<any>, <small>, k=<any>) ¦ '{a}'.format_map(<dict>)
        (lambda v, w: f'{v!r:.{w}} {v = }')(<any>, <small>) ¦ getattr(<any>, 'missing', <word>)
    """,
    "bytes": r"""
        b'' ¦ data ¦ buffer ¦ b' a\x1cB\xc3 ' ¦ b'a' ¦ <str>.encode() ¦ <str>.encode('ascii', errors='ignore')
        bytes(<small>) ¦ bytes(<list>) ¦ <bytes>.title() ¦ <bytes>.strip() ¦ <bytes>.replace(<bytes>, b'-')
        <bytes>.join(<bytes>.split()) ¦ <bytes>.split(b'a')[-1] ¦ bytes.fromhex('0aFF ' + <word>)
    """,
    "list": """
        [] ¦ [3, 1, 2, 1] ¦ [0, -5] ¦ list(<ints>) ¦ [*<ints>, <int>] ¦ sorted(<ints>) ¦ sorted(<set>) ¦ <list>.copy()
        sorted(<ints>, key=<test>, reverse=<bool>) ¦ [n * <small> for n in <ints> if n != <small>]
        [a + b for a in <ints> if a for b in range(a % 3) if b != 1] ¦ [i - n for i, n in enumerate(<ints>, <small>)]
        [sum(m for m in <list> if m < n) for n in <ints>] ¦ [len(rest) for _, *rest in <strs>] ¦ sum([<list>] * 2, [])
        [f() for f in [lambda: n for n in <ints>]] ¦ [a * b for a, (b, _) in zip(<ints>, enumerate(<strs>))]
    """,
    "ints": """
        <list> ¦ <list> ¦ span ¦ queue ¦ packed ¦ data ¦ range(<small>) ¦ range(<small>, <small>, <small>)
        reversed(<list>) ¦ map(<test>, <ints>) ¦ map(len, <strs>) ¦ map(max, <ints>, <ints>) ¦ filter(None, <ints>)
        filter(<test>, <ints>) ¦ (n // 2 for n in <ints>) ¦ <dict>.values() ¦ (n for n, in zip(<ints>, strict=True))
        (a for a, _ in zip(<ints>, <ints>, strict=<bool>)) ¦ tuple(<ints>)
    """,
    "test": "abs ¦ bool ¦ lambda n: n % 3 ¦ lambda n: -n ¦ lambda n, by=2: 6 // (n + by) ¦ int.bit_length",
    "strs": """
        ['b', 'A', ''] ¦ <str> ¦ <str>.split() ¦ <str>.split(<word>) ¦ <str>.split(None, <small>) ¦ <dict>.keys()
        <str>.rsplit(maxsplit=<small>) ¦ <str>.rsplit(<word>, <small>) ¦ <str>.splitlines(<bool>) ¦ map(str, <ints>)
        map(str.upper, <strs>) ¦ sorted(<strs>, key=str.lower) ¦ reversed(<str>) ¦ [s.strip() for s in <strs> if s]
        (lambda d: sorted(d, key=d.get))(<dict>) ¦ reversed(<dict>) ¦ sorted(<dict>.keys() - <strs>)
        sorted(<dict>.keys() & <strs>) ¦ sorted(<dict>.keys() ^ <dict>.keys())
    """,
    "dict": """
        {} ¦ {'a': 1, 'ab': 2} ¦ ordered ¦ counts ¦ dict(<dict>, a=<int>) ¦ dict(zip(<strs>, <ints>)) ¦ <dict>.copy()
        dict(**<dict>, b=1) ¦ {s: len(s) for s in <strs>} ¦ {k: v + 1 for k, v in <dict>.items() if v}
        dict.fromkeys(<strs>, <int>) ¦ dict(sorted(<dict>.items(), key=lambda item: item[1]))
        dict(counts.most_common(<small>)) ¦ dict(<dict>.items())
    """,
    "set": """
        {1, 2} ¦ frozen ¦ set() ¦ set(<ints>) ¦ frozenset(<ints>) ¦ {n % 4 for n in <ints>} ¦ <set>.union(<ints>, <set>)
        <set>.intersection(<ints>) ¦ <set>.difference(<ints>) ¦ <set>.symmetric_difference(<ints>) ¦ <set>.copy()
    """,
    "sized": "<str> ¦ <list> ¦ <dict> ¦ <set> ¦ <dict>.items() ¦ <bytes> ¦ span",
    "any": """
        None ¦ numbers ¦ <int> ¦ <float> ¦ <bool> ¦ <str> ¦ <bytes> ¦ <list> ¦ <dict> ¦ tuple(<strs>) ¦ <dict>.items()
    """,
}

FORMS = {
    kind: [form.strip() for line in text.strip("\n").rstrip().split("\n") for form in line.split("¦")]
    for kind, text in GRAMMAR.items()
}
HOLE = re.compile(f"<({'|'.join(FORMS)})>")


def of_kind(rng, kind, depth):
    """An expression that nests `depth` forms deep, or little more."""
    forms = FORMS[kind]
    if depth <= 0:
        forms = [form for form in forms if set(HOLE.findall(form)) <= {"small", "word"}] or forms
    return fill(rng, rng.choice(forms), depth)


def fill(rng, form, depth):
    return HOLE.sub(lambda hole: of_kind(rng, hole[1], rng.randrange(depth) if depth > 0 else 0), form)
