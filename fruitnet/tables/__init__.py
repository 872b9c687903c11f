"""Reading spreadsheets: where the table lies in a file, and what its cells mean.

`sheets.read_cells` turns a file into a grid of cells, and `columns.read_column` turns one column of
that grid into numbers or text. The other modules serve these two.

People save tables in many ways, so much here is a rule of thumb. A threshold whose comment gives no
origin is a rough choice.
"""
