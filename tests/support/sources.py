"""A small site in a folder, to which tests deliver files."""

from datetime import UTC, datetime

import openpyxl

from corrocast.config.site import Site
from corrocast.screening.features import build_history
from corrocast.sources import direct, stored
from corrocast.sources.inbox import ingest
from corrocast.storage.layout import Layout

LONG = {"tag": "tag", "value": "value"}
FACTORS = {"material": {"kind": "material"}, "temperature": {"kind": "temperature", "unit": "degC"}}


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def csv(*rows, header="time,ph"):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def places(readings):
    origin = readings.origin
    return [(origin.files[f], line) for f, line in zip(origin.file, origin.line, strict=True)]


def stamps(readings):
    moments = (datetime.fromtimestamp(ms / 1000, UTC) for ms in readings.time.tolist())
    return [f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00") for moment in moments]


def values(readings):
    return [None if value != value else value for value in readings.value.tolist()]


def notes(readings):
    return [readings.origin.notes[code] for code in readings.origin.note]


class Folder:
    def __init__(self, root):
        self.layout = Layout(root)
        self.inbox = root / "inbox"
        self.inbox.mkdir(parents=True, exist_ok=True)

    def put(self, name, content):
        path = self.inbox / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ingest(self, **files):
        """Each keyword is a CSV file to deliver first."""
        for name, content in files.items():
            self.put(f"{name}.csv", content)
        return ingest(self.site, self.layout)


class Plant(Folder):
    def __init__(self, root, zone="UTC", sensors=None, probe=None, **keys):
        super().__init__(root)
        self.site = Site.model_validate(
            {
                "name": "Test",
                "timezone": zone,
                "sources": {"plant": {"files": "inbox/*", "time": "time", **keys}},
                "circuits": {
                    "loop": {
                        "sources": ["plant"],
                        "probe": probe or {"unit": "mpy"},
                        "sensors": sensors or {"ph": {}},
                    }
                },
            }
        )

    def read(self, content):
        """Text, bytes or a path, straight through the reader."""
        path = self.put("file.csv", content) if isinstance(content, str | bytes) else content
        return direct.read_readings(self.site, "loop", [path])

    def load(self):
        return stored.load_readings(self.site, self.layout, "loop")

    def revisions(self):
        return stored.revisions(self.site, self.layout, "loop")

    def history(self):
        return build_history(self.site.circuits["loop"], self.site.zone, self.load())


class Lab(Folder):
    def __init__(self, root, source=None, **study):
        super().__init__(root)
        usual = {"factors": FACTORS} | (
            {} if "weight_loss" in study else {"rate": {"unit": "mm/y"}}
        )
        self.site = Site.model_validate(
            {
                "name": "Test",
                "sources": {"lab": {"files": "inbox/*", **(source or {})}},
                "studies": {"coupons": {"sources": ["lab"], **usual, **study}},
            }
        )

    def rows(self, **files):
        self.deliveries = self.ingest(**files)
        return stored.load_lab_rows(self.site, self.layout, "coupons")

    def rates(self, **files):
        return sorted(self.rows(**files).rate.tolist())
