"""Learning management systems: their downloads and rosters in, grades and feedback out.

`canvas` and `moodle` each implement `interface`. `roster` and `filling` work with either.
"""
