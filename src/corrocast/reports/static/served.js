// This is empty on purpose. `corrocast serve` sends in its place the script that shows the links to
// the live pages, so they stay hidden on a disk and on any other host.
