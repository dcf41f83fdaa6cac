//! Joins a fused kernel and its hand-written backward pass to Burn's autodiff graph.

use std::fmt;

use burn::{
    backend::{
        Autodiff, Backend, Cube, DispatchKindConversion, DispatchTensor, Flex,
        autodiff::{
            checkpoint::{base::Checkpointer, strategy::NoCheckpointing},
            grads::Gradients,
            ops::{Backward, Ops},
        },
    },
    tensor::Tensor,
};

use crate::gpu::is_gpu;

/// Maps an output's gradient to each input's, or to `None` for an input that takes none.
struct Rule<const N: usize>(Box<dyn FnOnce(Tensor<2>) -> [Option<Tensor<2>>; N] + Send>);

impl<const N: usize> fmt::Debug for Rule<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("fused operation")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for Rule<N>
where
    DispatchTensor: DispatchKindConversion<B>,
{
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let upstream = Tensor::from_primitive::<B>(gradients.consume::<B>(&ops.node));
        for (parent, gradient) in ops.parents.into_iter().zip(self.0(upstream)) {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                let gradient = gradient.try_into_primitive::<B>().expect(ONE_BACKEND);
                gradients.register::<B>(parent.id, gradient);
            }
        }
    }
}

const ONE_BACKEND: &str = "an operation's tensors are on one backend";

/// A tensor's values, outside the graph.
pub(crate) fn plain(tensor: &Tensor<2>) -> Tensor<2> {
    tensor.clone().without_autodiff()
}

/// Returns `output` as a function of `inputs` whose derivative is `rule`. With no tracked input
/// there is no graph, and `rule` is dropped with all that it holds.
pub(crate) fn track<const N: usize>(
    inputs: [&Tensor<2>; N],
    output: Tensor<2>,
    rule: impl FnOnce(Tensor<2>) -> [Option<Tensor<2>>; N] + Send + 'static,
) -> Tensor<2> {
    if !inputs.iter().any(|input| input.is_tracked()) {
        return output;
    }
    match is_gpu(&output.device()) {
        true => track_on::<Cube, N>(inputs, output, Rule(Box::new(rule))),
        false => track_on::<Flex, N>(inputs, output, Rule(Box::new(rule))),
    }
}

fn track_on<B: Backend, const N: usize>(
    inputs: [&Tensor<2>; N],
    output: Tensor<2>,
    rule: Rule<N>,
) -> Tensor<2>
where
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
{
    let parents = inputs.map(|input| {
        input.clone().autodiff().try_into_primitive::<Autodiff<B>>().expect(ONE_BACKEND).node()
    });
    let output = output.try_into_primitive::<B>().expect(ONE_BACKEND);
    let node = Backward::<B, N>::prepare::<NoCheckpointing>(rule, parents).compute_bound();
    Tensor::from_primitive::<Autodiff<B>>(node.stateless(output))
}
