//! Copying chosen rows out of one or two matrices, any number of times each.

mod cpu;
mod gpu;

use std::{array, ops::Range, sync::Arc};

use burn::tensor::{Device, Tensor};

use crate::{
    token::{self, Ids},
    track::track,
};

/// For each row of a result, the rows that are added up to make it.
struct Lists {
    rows: usize,
    /// Where each list starts in this table, and where the last one ends. The lists come after that.
    table: Ids,
}

impl Lists {
    fn new(lists: &[Vec<u32>], device: &Device) -> Self {
        let mut table = vec![lists.len() as u32 + 1];
        lists.iter().for_each(|list| table.push(table[table.len() - 1] + list.len() as u32));
        table.extend(lists.iter().flatten());
        Self { rows: lists.len(), table: token::ids(&table, device) }
    }
}

/// The rows to take from `N` matrices.
pub struct Rows<const N: usize> {
    forward: Lists,
    backward: [Lists; N],
}

impl<const N: usize> Rows<N> {
    /// The rows are numbered through the matrices, which have `sizes` of them.
    pub fn new(taken: &[usize], sizes: [usize; N], device: &Device) -> Arc<Self> {
        let mut takers = vec![Vec::new(); sizes.iter().sum()];
        (0..).zip(taken).for_each(|(taker, &row)| takers[row].push(taker));
        let forward: Vec<_> = taken.iter().map(|&row| vec![row as u32]).collect();
        let of_matrix = |n| &takers[sizes[..n].iter().sum()..][..sizes[n]];
        let backward = array::from_fn(|n| Lists::new(of_matrix(n), device));
        Arc::new(Self { forward: Lists::new(&forward, device), backward })
    }
}

/// Which columns are added up, and where they go among the result's `width`. Its others are 0.
#[derive(Clone, Copy)]
struct Columns {
    from: usize,
    to: usize,
    count: usize,
    width: usize,
}

/// Takes some `columns` of the `rows` of `matrices`, which are equally wide.
pub fn gather<const N: usize>(
    matrices: [&Tensor<2>; N],
    rows: &Arc<Rows<N>>,
    columns: Range<usize>,
) -> Tensor<2> {
    let (device, width, rows) = (matrices[0].device(), matrices[0].dims()[1], rows.clone());
    let (first, count) = (columns.start, columns.len());
    let taken = Columns { from: first, to: 0, count, width: count };
    let output = kernel!(device, add_rows(&matrices, &rows.forward, taken));
    track(matrices, output, move |gradient| {
        let back = Columns { from: 0, to: first, count, width };
        rows.backward.each_ref().map(|it| Some(kernel!(device, add_rows(&[&gradient], it, back))))
    })
}
