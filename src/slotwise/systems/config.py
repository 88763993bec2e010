"""Settings that systems of several families have."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

Rate = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=0.99)]


class SystemConfig(BaseModel):
    """A system's settings, which are a recipe's `model` table."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class VectorsConfig(SystemConfig):
    vectors: str = "encoder"
    """`encoder`, `random`, or the path of a GloVe, word2vec or Paragram text file."""
    encoder: str | None = None
    """The Transformers encoder that gives the vectors. By default an English or a multilingual one, by the schema."""
    vector_words: PositiveInt = 100_000
    """A file's first words are kept in the model, as are all that training meets."""
