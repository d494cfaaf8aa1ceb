"""What a change did: which models differ, by how much, and in which rows."""
