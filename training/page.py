"""One HTML file that holds its styles, scripts and data, and fetches nothing."""

import html
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import orjson

HOUSE_FILES = ("theme.css", "elements.js", "formats.js", "charts.js", "evaluation.js")

TEMPLATE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; img-src data: blob:">
<title>{title}</title>
<style>{styles}</style>
</head>
<body>
<main class="page"><noscript><p class="empty">This page needs JavaScript.</p></noscript></main>
<script type="application/json" id="data">{data}</script>
{scripts}
</body>
</html>
"""


def standalone_page(title: str, data: object, own_files: Sequence[Path]) -> str:
    """`own_files` are scripts and style sheets. They follow Plotly and those of `hammerprice/pages`.

    `data` may hold dataclasses and arrays. It becomes the JSON text of the element #data, with NaN as null.
    """
    house = [files("hammerprice") / "pages" / name for name in HOUSE_FILES]
    sources = [files("plotly") / "package_data" / "plotly.min.js", *house, *own_files]
    scripts, styles = (
        [source.read_text(encoding="utf-8") for source in sources if source.name.endswith(ending)]
        for ending in (".js", ".css")
    )
    document = orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY, default=lambda array: array.tolist())
    return TEMPLATE.format(
        title=html.escape(title),
        hashes=" ".join(f"'sha256-{b64encode(sha256(each.encode()).digest()).decode()}'" for each in scripts),
        styles="\n".join(styles),
        data=document.decode().replace("<", r"\u003c"),  # so that no label can end the element
        scripts="\n".join(f"<script>{each}</script>" for each in scripts),
    )
