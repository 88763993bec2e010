"""A shop's export, which describes a product in one row and gives its other variants and pictures below it."""

from slotwise.dialogue import Scalar
from slotwise.tables.grid import Grid
from slotwise.tables.headers import Vocabulary, suggests


def with_products(grid: Grid, named_by: str, vocabulary: Vocabulary, *, is_declared: bool) -> Grid:
    """Return the grid with each variant given its product's cells, less the rows that only add a picture.

    A variant stays a row, since its price and stock are its own. The same grid is returned if it is no such export.
    """
    columns = grid.columns
    naming = named_by or next((header for header in columns if suggests(header, vocabulary, "name")), "")
    names = columns.get(naming, [])
    below = [at for at, name in enumerate(names) if name == ""] if names and names[0] != "" else []
    if not below or not (is_declared or any(suggests(header, vocabulary, "variant") for header in columns)):
        return grid
    first = [0] * len(names)  # For each row, its product's.
    for at in range(1, len(names)):
        first[at] = first[at - 1] if names[at] == "" else at
    products = set(first)

    def is_shared(cells: list[Scalar]) -> bool:
        return all(cells[at] == "" for at in below) and any(cells[at] != "" for at in products)

    def is_handle(cells: list[Scalar]) -> bool:
        return all(cells[at] == cells[first[at]] != "" for at in below) and len(set(cells)) == len(products)

    shared = {it for it, cells in columns.items() if is_shared(cells) and not suggests(it, vocabulary, "identifier")}
    shared.add(naming)
    handles = {header for header, cells in columns.items() if is_handle(cells)}
    # A row whose name was forgotten still has most of the other cells.
    texts = [it for it in shared if sum(columns[it][at] != "" for at in products) > 0.8 * len(products)]
    if not is_declared and (len(texts) < 2 or (len(texts) < 3 and len(below) < 2 and not handles)):
        return grid
    own = [
        it for header, it in columns.items() if header not in handles and not suggests(header, vocabulary, "picture")
    ]
    kept = [at for at in range(len(names)) if at in products or any(cells[at] != "" for cells in own)]
    filled = {
        header: [cells[first[at] if header in shared else at] for at in kept] for header, cells in columns.items()
    }
    return grid._replace(columns=filled, numbers=[grid.numbers[at] for at in kept])
