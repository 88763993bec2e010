"""`python -m slotwise`, which is how `torchrun` and `accelerate launch` start it."""

from slotwise.cli.main import main

if __name__ == "__main__":
    main()
