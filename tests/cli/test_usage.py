from importlib.metadata import version

from corrocast.cli.terminal import show, table
from tests.support.commands import corrocast


def test_the_version():
    assert corrocast("--version").stdout == f"corrocast {version('corrocast')}\n"


def test_a_mistyped_file_is_wrong_usage(tmp_path):
    done = corrocast("predict", "a/rate", tmp_path / "none.csv", status=2)
    assert "none.csv is not a file" in done.stderr


def test_names_print_in_an_ascii_locale(tmp_path):
    (tmp_path / "a.csv").write_text("Température (°C),rate\n20,1.5\n30,2.5\n", "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = corrocast("init", "site", "--from", "a.csv", cwd=tmp_path, env=ascii_only)
    assert "Température" in done.stdout


def test_large_figures_print_without_an_exponent(capsys):
    show(table("Medians", ["Flow"], [[12600.4], [0.012345]]))
    assert capsys.readouterr().out.split()[-2:] == ["12600", "0.01235"]
