import torch

from medsyn.models.ops.memory import free_spare_buffers, large_empty


def test_memory_is_reused_only_once_nothing_refers_to_it():
    free_spare_buffers()
    like = torch.empty(0)
    part = large_empty(like, 10, 100).fill_(7)[:2]
    other = large_empty(like, 10, 100).zero_()
    assert (part == 7).all()
    address = part.data_ptr()
    del part
    assert large_empty(like, 11, 100).data_ptr() == address != other.data_ptr()
