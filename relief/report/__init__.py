"""The printed documents: the validation report and the committee brief."""
