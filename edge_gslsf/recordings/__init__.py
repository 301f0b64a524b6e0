"""Recordings as instruments and people save them. `reader.read` is the way in.

`formats` identifies a file, and that format's module lists its columns. `notes` gives each its unit,
`roles` chooses one, and `clock` settles its rate. `entries` and `manifest` list files.
"""
