"""The fault suite, whose load and checker the soak shares."""
