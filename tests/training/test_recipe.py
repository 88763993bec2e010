import pytest

from slotwise.errors import SlotwiseError
from slotwise.training.recipe import load_recipe, recipe_names


@pytest.mark.parametrize("name", recipe_names())
def test_packaged_recipes_are_valid_and_named_after_their_system(name):
    recipe = load_recipe(name)
    assert name.startswith(f"{recipe.system.replace('_', '-')}-")
    assert load_recipe(recipe) == recipe


def test_overrides_are_typed_and_strings_need_no_quotes():
    recipe = load_recipe("ranker-woz2", ["training.epochs=2", "model.dropout=0.2", "corpus=my data/2024", "name=7"])
    assert (recipe.training.epochs, recipe.model["dropout"], recipe.corpus, recipe.name) == (
        2,
        0.2,
        "my data/2024",
        "7",
    )


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("epochs=2", r"unknown key 'epochs'.*seed.*training"),
        ("training.epocs=2", r"unknown key 'training.epocs'.*training.epochs"),
        ("model.widht=2", r"unknown key 'model.widht'.*model.width"),
        ("mix=[{corpus='sgd', size=1}]", r"unknown key 'mix.size'.*mix.dialogues"),
        ("training.epochs=0", r"training.epochs: .*greater than 0"),
        ("model.heads=5", "multiple of heads"),
        ("system=glad2", r"unknown system 'glad2'.*ranker"),
        ("protocol=lenient", r"unknown protocol 'lenient'.*three-slots"),
        ("corpus.name=x", "corpus has no keys"),
        ("epochs", "expected key=value"),
    ],
)
def test_a_bad_override_is_explained(override, message):
    with pytest.raises(SlotwiseError, match=message):
        load_recipe("ranker-woz2", [override])


def test_an_unknown_recipe_lists_the_packaged_ones():
    with pytest.raises(SlotwiseError, match=r"ranker-transfer, ranker-woz2"):
        load_recipe("ranker-woz")


def test_a_file_saved_on_windows_is_read_and_a_broken_one_names_its_line(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes('system = "ranker"\r\ncorpus = "café"\r\n'.encode("utf-8-sig"))
    assert (load_recipe(path).name, load_recipe(path).corpus) == ("mine", "café")
    path.write_text('system = "ranker"\ncorpus = woz2\n')
    with pytest.raises(SlotwiseError, match=r"mine.toml.*line 2"):
        load_recipe(path)


def test_another_encoder_is_refused_unless_the_recipe_starts_afresh():
    with pytest.raises(SlotwiseError, match="--set start_from="):
        load_recipe("ranker-woz2", ["model.encoder=other"])
    assert load_recipe("ranker-woz2", ["model.encoder=other", "start_from="]).model["encoder"] == "other"


def test_a_dict_of_overrides_changes_a_recipe_and_is_itself_left_alone(tmp_path):
    given = {"training": {"epochs": 2}, "training.batch_size": 3, "corpus": tmp_path}
    recipe = load_recipe("ranker-woz2", given)
    assert (recipe.training.epochs, recipe.training.batch_size, recipe.corpus) == (2, 3, str(tmp_path))
    assert given["training"] == {"epochs": 2}
    assert load_recipe(recipe, {"seed": 4}) == recipe.model_copy(update={"seed": 4})
