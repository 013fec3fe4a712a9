import datetime
import json
import subprocess
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import openpgp
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import json_file, toml_edit
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.engine_secrets import masked, without_settings
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.syntax import ParseError
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.toml import Document, Moment
from lab.testing import require_programs
from support import toolkit_mirror

KEYS = st.sampled_from(["a", "b", "io.containerd.cri", "", 'q"#'])
PATHS = st.lists(KEYS, min_size=1, max_size=3).map(tuple)
SCALARS = st.booleans() | st.integers(-9, 2**40) | st.text('a"\\\n\t#é\x7f{},', max_size=5)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=5)
TOML_LINES = [
    "[a]", "[a.b]", "  [ a . 'b' . a ] # c", '["io.containerd.cri".a]', "[[b]]", "[b.a]", "[[a.a]]", "", "# a = 1",
    "a = 1", "\tb = 0x1F # c", "a.b = true", "b.a.a = -1_0.5e3", "a = {b = 'x', a.a = []}", "b = {}", "b = {a = 1,}",
    'a = """\nx\\\n  y""""', "b = '''\n[a]'''", 'a = "\\u00e9\\n"', 'a = "\\q"', "b = [\n 1, # c\n 'x',\n]",
    "b = 1979-05-27T07:32:00", "a = 01", "a = 1 b", "a =", "[a", "a = inf", '"" = 1', "b = [{a = 1}]",
    "a = truex", "a = [1 2]",
]  # fmt: skip
TOML = st.builds(str.join, st.sampled_from(["\n", "\r\n"]), st.lists(st.sampled_from(TOML_LINES), max_size=5))


def updated(data, keys, value):
    if not keys:
        return value
    data = data if isinstance(data, dict) else {}
    return {**data, keys[0]: updated(data.get(keys[0]), keys[1:], value)}


def plain(value):
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [plain(each) for each in value]
    return datetime.datetime.fromisoformat(value) if isinstance(value, Moment) else value


def by_tomllib(text):
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


@settings(max_examples=600)
@given(TOML)
def test_toml_is_accepted_and_read_as_tomllib_does(text):
    if by_tomllib(text) is None:
        with pytest.raises(ParseError):
            Document(text)
    else:
        assert plain(Document(text).data) == by_tomllib(text)


@settings(max_examples=300)
@given(TOML.filter(lambda text: "[[" not in text and by_tomllib(text) is not None), PATHS, VALUES)
def test_a_toml_edit_changes_one_value_and_keeps_the_comments(text, keys, value):
    old = Document(text).get(*keys)
    if isinstance(old, dict):
        keys = (*keys, "new")
    edited = toml_edit.with_values(text, {keys: value})
    assert tomllib.loads(edited) == updated(tomllib.loads(text), keys, value)
    assert edited.count("# a = 1") == text.count("# a = 1")
    assert toml_edit.with_values(edited, {keys: value}) == edited


def test_a_toml_edit_follows_the_files_layout():
    text = "[a]\r\n    x = 1 # kept\r\n\r\n# about b\r\n[b]"
    edited = toml_edit.with_values(text, {("a", "x"): 2, ("a", "y"): True, ("c.d", "z"): "v"})
    assert edited == '[a]\r\n    x = 2 # kept\r\n    y = true\r\n\r\n# about b\r\n[b]\r\n\r\n["c.d"]\r\nz = "v"\r\n'


def test_a_table_is_never_replaced_by_a_value():
    with pytest.raises(ValueError, match="a cannot be set"):
        toml_edit.with_values("[a]\nb = 1\n", {("a",): 1})


@given(st.dictionaries(KEYS, VALUES), st.sampled_from([None, 0, 2, "\t"]), st.booleans(), PATHS, VALUES)
def test_a_json_edit_changes_one_value(data, indent, crlf, keys, value):
    text = json.dumps(data, indent=indent).replace("\n", "\r\n" if crlf else "\n")
    edited = json_file.with_value(text, keys, value)
    assert json.loads(edited) == updated(data, keys, value)
    assert json_file.with_value(edited, keys, value) == edited


def test_a_json_edit_moves_no_other_byte():
    text = '\ufeff{\r\n\t"z" :1.50,\r\n\t"a": {"é":[ ]}\r\n}'
    assert json_file.with_value(text, ["n"], {"k": 1}) == text[:-3] + ',\r\n\t"n": {\r\n\t\t"k": 1\r\n\t}\r\n}'


def test_of_two_namesakes_in_json_the_one_that_counts_is_edited():
    assert json_file.with_value('{"a": 1, "a": 2}', ["a"], 3) == '{"a": 1, "a": 3}'


@pytest.mark.parametrize("text", ["", " \n"])
def test_an_empty_daemon_json_is_an_empty_object(text):
    assert json.loads(json_file.with_value(text, ["a"], 1)) == {"a": 1}


@pytest.mark.parametrize(
    ("parse", "text", "line"),
    [
        (json_file.parse, '{\n"a": "hunter2"\n"b": 1}', 3),
        (json_file.parse, "{\n// hunter2\n}", 2),
        (json_file.parse, '{"a": "NaN",\n"b": NaN}', 2),
        (json_file.parse, "{}\n{}", 2),
        (json_file.parse, "[]", 1),
        (Document, 'a = 1\nb = "hunter2\n', 2),
        (Document, "[a]\n\n[a]\n", 3),
    ],
)
def test_an_error_names_the_line_and_quotes_nothing(parse, text, line):
    with pytest.raises(ParseError, match=f"^line {line}: ") as caught:
        parse(text)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("daemon.json", '{"proxies": {"https-proxy": "u:hunter2@proxy"}, "x": ["hunter2", "a\\"hunter2"]}'),
        ("daemon.json", '{"broken": "hunter2\n}'),
        ("config.toml", "[plugins.cri.headers]\nx-site = ['hunter2']\ny = {z = \"hunter2\"} # was hunter2\n"),
        ("config.toml", 'x = """\npath = "hunter2"\n"""\ny = [\n  ["hunter2"],\n]\n'),
        ("config.toml", "path = '''hunter2'''\nbroken = 'hunter2\n"),
    ],
)
def test_no_foreign_string_survives_masking(path, text):
    assert "hunter2" not in masked(path, text)
    assert masked(path, text).count("\n") == text.count("\n")


def test_masking_keeps_what_a_repair_writes():
    toml = '[plugins."io.containerd.grpc.v1.cri".x]\n  BinaryName = "/usr/bin/x"\nSystemdCgroup = true\n'
    assert masked("config.toml", toml) == toml
    assert masked("daemon.json", '{"nvidia": {"path": "x"}}') == '{"nvidia": {"path": "x"}}'
    assert masked("limits.conf", '# "x"') == '# "x"'


@pytest.mark.parametrize(
    "line",
    [
        'msg="Start cri plugin with config {Auth:{Password:hunter2}}"',
        'msg="starting cri plugin" config="hunter2"',
        'msg="Reloaded configuration: {hunter2}"',
        "specified both as a flag and in the configuration file: log-opts: (from flag: a, from file: hunter2)",
    ],
)
def test_logged_settings_are_cut_off(line):
    assert "hunter2" not in without_settings(line)


def test_a_key_is_dearmoured_as_gpg_does_it(tmp_path):
    require_programs("gpg", "dpkg-deb")
    toolkit_mirror.build("apt", tmp_path / "mirror")
    armoured = (tmp_path / "mirror/gpgkey").read_bytes()
    keyring = subprocess.check_output(["gpg", "--homedir", tmp_path, "--dearmor"], input=armoured)
    commented = armoured.replace(b"-----\n", b"-----\nVersion: 1\n", 1).replace(b"\n", b"\r\n")
    assert [openpgp.binary(key) for key in (armoured, commented, keyring)] == [keyring] * 3
    with pytest.raises(ValueError, match="not an OpenPGP public key"):
        openpgp.binary(b"<html>Sign in</html>")
