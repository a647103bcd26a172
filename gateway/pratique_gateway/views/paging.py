"""Long lists, a page at a time."""

from math import ceil

from pratique_gateway.counts.document import Document

PAGE_ROWS = 50


def paging(total: int, page: int) -> tuple[slice, Document]:
    """The rows of that page, or of the last if the list has shrunk, and where they stand."""
    pages = max(1, ceil(total / PAGE_ROWS))
    page = min(page, pages)
    rows = slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS)
    return rows, {"page": page, "pages": pages, "total": total}
