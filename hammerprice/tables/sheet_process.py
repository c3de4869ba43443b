"""A program: a workbook on standard input, its largest visible sheet as JSON on standard output.

A small workbook can ask for gigabytes (one cell far from the rest, or one long text in every cell), and
the parser aborts its process when it is refused them. So it gets a process of its own. The one argument
caps that process's memory, in bytes; 0 is no cap.
"""

import io
import sys

import orjson
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum


def largest_sheet(content: bytes) -> dict[str, object]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [
        book.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    sheets = sorted((each for each in sheets if each.start), key=lambda each: -each.height * each.width)
    if not sheets or not sheets[0].start:
        return {"rows": [], "first_line": 1, "others": []}
    return {
        "rows": sheets[0].to_python(preserve_errors=True, empty_as_none=True),
        "first_line": sheets[0].start[0] + 1,
        "others": [sheet.name for sheet in sheets[1:]],
    }


def _as_text(cell: object) -> str:
    return cell.value if isinstance(cell, CellError) else str(cell)


def main() -> None:
    if (cap := int(sys.argv[1])) and sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        answer = largest_sheet(sys.stdin.buffer.read())
    except CalamineError as error:
        answer = {"error": str(error)}
    sys.stdout.buffer.write(orjson.dumps(answer, default=_as_text))


if __name__ == "__main__":
    main()
