"""What most workloads have in common."""

from dataclasses import replace


class Workload:
    batch: int | None  # the rows in a step; None is all of them
    area = "Convolutional networks"  # its row in the chart
    is_dense = False  # whether dense layers take most of a step; if so, it can count their `flops`

    def steps(self, count):
        return count // self.batch

    def lengthened(self, times):
        return replace(self, batches=self.batches * times)

    def prediction(self, model, inputs, *others):
        """The function that predicts with a trained model, and the rows that it can be given."""
        return model, inputs
