"""Reading and writing the Markdown and frontmatter of the files in `.gsd/`."""
