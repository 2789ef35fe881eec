sibling __LINE__
