def test_undo_unloads_the_module(host):
    assert not host.file("/sys/module/nvidia_peermem").exists
