segue_test(settings segue_settings)
