import slotwise


def check(booking, row):
    if booking.details["nights"] == 13:
        raise slotwise.RefusedError("Never thirteen nights.")
