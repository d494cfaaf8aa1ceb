"""Which slips to try in the models' SQL: from a file's text to terms, to slips, to mutants within a budget."""
