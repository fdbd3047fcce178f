"""Working out which texts of a workbook can be translated without a change to any of its results.

Nothing is calculated. `survey` reads the workbook, `flow` traces where each formula takes text from and what it does
with it, and `constraints` follows that through the cells to the texts.
"""
