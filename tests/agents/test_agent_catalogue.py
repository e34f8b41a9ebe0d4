import pytest
from pydantic_ai.models import known_model_names

from odoogate import GateError
from odoogate.agents.catalogue import endpoint, providers
from odoogate.agents.roles import Roles
from odoogate.agents.uploads import read_upload
from odoogate.agents.vendors import Choice
from odoogate.settings import load_settings

ROLES, PROVIDERS = Roles().all(), providers(None)
SEEING = ["openai", "anthropic", "google", "ollama", "ollama-cloud"]


def place(name, home=None):
    return endpoint(name, home, [{providers(home)[name].key_variable: "key"}])


def write(home, name, text):
    home.mkdir(exist_ok=True)
    (home / name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("name", SEEING)
def test_each_vision_slot_sees_and_calls_tools_and_each_writing_role_gets_one(name):
    provider = PROVIDERS[name]
    slots = {tier: provider.tiers[tier].vision for tier in ("fast", "balanced", "reasoning")}
    assert all({"tools", "vision"} <= provider.can[model] for model in slots.values())
    for role in ROLES.values():
        assert place(name).choose(role, ()) == (
            slots[role.tier] if role.writes else provider.tiers[role.tier].text
        )


@pytest.mark.parametrize("name", ["openai", "anthropic", "google", "deepseek"])
def test_the_vendors_models_are_ones_that_pydantic_ai_knows(name):
    assert {f"{name}:{model}" for model in PROVIDERS[name].can} <= set(known_model_names())


@pytest.mark.parametrize(
    ("name", "role", "needed", "asked", "said"),
    [
        ("deepseek", "bookkeeper", (), None, "see images"),
        ("deepseek", "analyst", ["vision"], None, "see images"),
        ("ollama", "analyst", ["pdf"], None, "read PDF"),
        ("ollama", "bookkeeper", (), "qwen3:8b", "see images"),
        ("openai", "analyst", ["vision"], "unheard-of", "see images"),
    ],
)
def test_nothing_falls_back_to_a_model_that_cannot_see_the_file(name, role, needed, asked, said):
    with pytest.raises(GateError, match=said):
        place(name).choose(ROLES[role], needed, asked)


def test_capabilities_come_before_the_task_and_the_task_before_the_tier(home):
    write(
        home,
        "models.toml",
        """
        [ollama]
        tasks = { analysis = ["sums"], documents = ["sums", "eyes"] }
        can = { sums = ["tools"], eyes = ["tools", "vision"] }
        """,
    )
    choose = place("ollama", home).choose
    assert choose(ROLES["analyst"], ()) == "sums"
    assert choose(ROLES["bookkeeper"], ()) == "eyes"
    assert choose(ROLES["analyst"], ["vision"]) == PROVIDERS["ollama"].tiers["balanced"].vision


@pytest.mark.parametrize(
    ("file", "text"), [("models.toml", '[openai]\nkey = "stored"'), (".env", "OPENAI_API_KEY=stored")]
)
def test_a_stored_key_never_follows_an_address_from_the_environment(home, monkeypatch, file, text):
    write(home, file, text)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    with pytest.raises(GateError, match="OPENAI_BASE_URL is set, but not beside the key"):
        Choice.of(load_settings(provider="openai"))
    monkeypatch.delenv("OPENAI_BASE_URL")
    found = Choice.of(load_settings(provider="openai")).place
    assert (found.url, found.key.get_secret_value()) == (PROVIDERS["openai"].url, "stored")
    assert "stored" not in repr(found)


@pytest.mark.parametrize(
    ("name", "said"),
    [("openia", "Did you mean openai?"), ("google", "GOOGLE_API_KEY"), ("openai-compatible", "address")],
)
def test_a_provider_that_cannot_be_used_says_why(name, said):
    with pytest.raises(GateError) as caught:
        endpoint(name, None)
    assert said in str(caught.value)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('api_key = "sk-secret"', r"openai\.api_key"),
        ('key = "sk-secret\u200b"', "Copy it again"),
        ('key = "k"\nurl = "https://me:sk-secret@127.0.0.1/v1"', "must look like"),
        ('key = "k"\nurl = "https://127.0.0.1/v1?key=sk-secret"', "must look like"),
        ('key = "k"\nurl = "localhost:11434"', "must look like"),
        ('tiers.balanced.text = "newer"', "say what newer can do"),
    ],
)
def test_a_slip_in_the_catalogue_is_named_and_repeats_no_key(home, line, said):
    write(home, "models.toml", f"[openai]\n{line}")
    with pytest.raises(GateError, match=said) as caught:
        endpoint("openai", home)
    assert "sk-secret" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_is_read_as_windows_saves_it(encoding):
    assert read_upload("a.txt", "\ufeffGröße\r\n7".encode(encoding)).text == "Größe\n7"


@pytest.mark.parametrize(
    ("content", "needs"),
    [(b"\xff\xd8\xff\xe0", {"vision"}), (b"%PDF-1.7", {"pdf"}), ("\ufeffGröße".encode(), set())],
)
def test_a_file_is_known_by_its_content_and_not_its_name(content, needs):
    assert read_upload("scan.png", content).needs == needs


@pytest.mark.parametrize(
    "content", [b"PK\x03\x04\0\0", "Größe".encode("utf-32"), "Größe".encode("cp1252"), b""]
)
def test_any_other_file_is_refused_by_name(content):
    with pytest.raises(GateError, match=r"'notes\.txt' is not"):
        read_upload("notes.txt", content)
