use burn::tensor::Tensor;

use super::Rotation;
use crate::cpu::{self, Matrix, math::add_scaled, with_simd};

/// Going `backward`, `x` is a gradient, which is turned the other way.
pub fn turn(x: &Tensor<2>, rotation: &Rotation, backward: bool) -> Tensor<2> {
    let ([rows, inputs], size) = (x.dims(), rotation.turns.dims()[1]);
    let (x, turns) = (cpu::floats(x), cpu::floats(&rotation.turns));
    let (x, turns) = (Matrix::new(&x, inputs), Matrix::new(&turns, size));
    let (width, way) = (rotation.heads_out(backward) * size, if backward { -1.0 } else { 1.0 });
    cpu::build_rows([rows, width], 144, |first, out| {
        with_simd!(_ => for (row, out) in (first..).zip(out.chunks_exact_mut(width)) {
            let (cosines, sines) = turns.row(row).split_at(size / 2);
            for (head, out) in out.chunks_exact_mut(size).enumerate() {
                let (sources, is_turned) = rotation.sources(head, backward);
                for source in sources {
                    add_scaled(out, &x.row(row)[source * size..], 1.0);
                }
                if is_turned {
                    let (firsts, seconds) = out.split_at_mut(size / 2);
                    let pairs = firsts.iter_mut().zip(seconds);
                    for ((a, b), (cos, sin)) in pairs.zip(cosines.iter().zip(sines)) {
                        (*a, *b) = (*a * cos - *b * sin * way, *b * cos + *a * sin * way);
                    }
                }
            }
        });
    })
}
