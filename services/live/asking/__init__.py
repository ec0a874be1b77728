"""The questions under `/ask`. Each makes its form when it is built, and then gives a reply."""
