from lanestep.debugger.numbering import ThreadNumbers


def test_a_later_host_thread_leaves_the_waves_numbers_alone():
    numbers = ThreadNumbers()
    assert numbers.add_host_thread(highest_wave_id=4) == 6
    assert [numbers.number(wave) for wave in (1, 4, 5)] == [2, 5, 7]
    assert [numbers.wave_id(thread) for thread in (1, 2, 5, 6, 7)] == [None, 1, 4, None, 5]
