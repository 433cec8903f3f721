"""Reading source code: grammars, symbols, imports and search terms."""
