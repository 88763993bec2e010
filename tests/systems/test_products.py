import pytest
import torch

from slotwise.systems.shared.causal import products


@pytest.fixture(autouse=True)
def untried():
    products._works.cache_clear()
    yield
    products._works.cache_clear()


def gone(*_):
    raise AttributeError("removed from PyTorch")


@pytest.mark.parametrize("operation", [gone, lambda inputs, *_: torch.zeros(len(inputs), 32)], ids=["gone", "wrong"])
@pytest.mark.parametrize("kind", [products.Fp32Linear, products._Int8Linear])
def test_decoding_gives_the_same_numbers_without_pytorchs_private_operations(kind, operation, monkeypatch):
    torch.manual_seed(0)
    weight, bias, inputs = torch.randn(48, 64), torch.randn(48), torch.randn(3, 64)
    expected = kind(weight, bias)(inputs)
    products._works.cache_clear()
    monkeypatch.setattr(torch, "_int_mm", operation)
    monkeypatch.setattr(products, "_packed_linear", operation)
    torch.testing.assert_close(kind(weight, bias)(inputs), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="This build of PyTorch has no oneDNN.")
def test_the_quick_operations_are_in_use():
    assert products._works(products._packed_product)
    assert products._works(products._int8_product)
