from ensemblist.errors import listed, suggest


def test_a_long_list_is_cut_and_its_rest_counted():
    assert listed("abc", 3) == "a, b, c"
    assert listed("abcde", 2) == "a, b and 3 more"


def test_a_suggestion_is_the_nearest_name_or_else_the_choices():
    assert suggest("LightGMB", ["lightgbm", "svm"]) == "Did you mean 'lightgbm'?"
    assert suggest("zzz", ["lightgbm", "svm"]) == "Choose from 'lightgbm', 'svm'."
    assert suggest("zzz", []) == "There are none."
