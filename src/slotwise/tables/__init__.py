"""From a file to typed columns, a schema and a database that answers a dialogue state."""

from slotwise.tables.database import SqlDatabase
from slotwise.tables.readers import read_table
from slotwise.tables.rows import rows_database
from slotwise.tables.settings import ColumnSettings, TableSettings
from slotwise.tables.table import Table
from slotwise.tables.units import Unit

__all__ = ["ColumnSettings", "SqlDatabase", "Table", "TableSettings", "Unit", "read_table", "rows_database"]
