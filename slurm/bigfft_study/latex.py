"""The table of a study in LaTeX, which needs no package."""

import re

from .captions import caption_of, title_of
from .points import SUPERSCRIPTS
from .results import Row
from .tables import speed_table

ROWS_ON_A_PAGE = 40
SPECIAL = {character: f"\\{character}" for character in "#$%&_{}"}
SPECIAL |= {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
SPECIAL |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
SPECIAL |= {"'": "'{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"}
SPECIAL |= {"\N{MULTIPLICATION SIGN}": r"$\times$", "\N{MINUS SIGN}": "$-$"}
# Within a document \@nodocument is \relax, so the file can tell whether it must begin one.
# pdfLaTeX has no glyph for most of Unicode, and shows such a character's number instead.
OPENING = r"""% Compile this file by itself, or \input it in a paper.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\bigfftend{}
\else
  \documentclass{article}
  \setlength{\textwidth}{18cm}\setlength{\oddsidemargin}{-1cm}\pagestyle{empty}
  \def\bigfftend{\end{document}}
  \def\bigfftbegin{\begin{document}}\expandafter\bigfftbegin
\fi
\protected\def\bigfftchar#1#2{%
  \ifdefined\Umathcode #1\else
    \ifcsname u8:\detokenize{#1}\endcsname{\fontencoding{T1}\selectfont #1}\else[U+#2]\fi
  \fi}
"""


def escaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        piece = found[0]
        if piece[0] in SUPERSCRIPTS:
            return rf"\textsuperscript{{{''.join(str(SUPERSCRIPTS.index(x)) for x in piece)}}}"
        if piece in SPECIAL:
            return SPECIAL[piece]
        if piece == "-":  # two would become a dash
            return "-{}"
        code = f"{ord(piece):04X}"
        return rf"\bigfftchar{{{piece}}}{{{code}}}" if piece.isprintable() else f"[U+{code}]"

    pattern = rf"[{SUPERSCRIPTS}]+|-(?=-)|[^ -~]|[{re.escape(''.join(SPECIAL))}]"
    return re.sub(pattern, character, text)


def stacked(heading: str) -> str:
    """A long heading takes two lines."""
    return rf"\shortstack[r]{{{escaped(heading).replace(' over ', ' over' + chr(92) * 2)}}}"


def to_latex(rows: list[Row]) -> str:
    heading, *lines = speed_table(rows)
    text = OPENING
    for start in range(0, len(lines), ROWS_ON_A_PAGE):
        title = escaped(title_of(rows))
        caption = "Continued." if start else escaped(caption_of(rows))
        body = [" & ".join(map(escaped, line)) for line in lines[start : start + ROWS_ON_A_PAGE]]
        parts = [r"\begin{table*}\centering\footnotesize"]
        parts += [rf"\caption[{title}]{{{title}. {caption}}}\smallskip"]
        parts += [rf"\begin{{tabular}}{{rrl{'r' * (len(heading) - 3)}}}\hline"]
        parts += [" & ".join(map(stacked, heading)) + r" \\ \hline"]
        parts += [line + r" \\" for line in body]
        text += "\n".join([*parts, r"\hline\end{tabular}", r"\end{table*}", ""])
    return text + "\\bigfftend\n"
