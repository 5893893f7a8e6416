segue_test(store segue_store)
