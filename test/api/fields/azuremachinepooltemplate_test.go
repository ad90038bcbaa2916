package fields_test

var _ = template("AzureMachinePoolTemplate", "AzureMachinePool")
