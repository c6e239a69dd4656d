//! Flex tensors as plain matrices.

use burn::tensor::TensorData;
use burn_flex::FlexTensor;
use dynavelo_core::vectorised;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Ix2, Order, RawArrayViewMut, ShapeBuilder};

/// A 32-bit Flex tensor stored row by row, or, if it is a transposed view, column by column.
#[derive(Clone, Debug)]
pub struct Matrix(pub FlexTensor);

impl Matrix {
    /// Copies only if `tensor` is not stored row by row.
    pub fn row_major(tensor: &FlexTensor) -> Self {
        match tensor.as_slice::<f32>() {
            Some(_) => Self(tensor.clone()),
            None => Self(tensor.to_contiguous()),
        }
    }

    /// Copies only if `tensor` is stored neither by rows nor by columns.
    pub fn either_order(tensor: &FlexTensor) -> Self {
        match tensor.transpose(0, 1).as_slice::<f32>() {
            Some(_) => Self(tensor.clone()),
            None => Self::row_major(tensor),
        }
    }

    pub fn new(values: Vec<f32>, shape: [usize; 2]) -> Self {
        Self(FlexTensor::from_data(TensorData::new(values, shape)))
    }

    pub fn shape(&self) -> [usize; 2] {
        self.0.layout().shape().dims()
    }

    /// The values of a row-major matrix.
    pub fn values(&self) -> &[f32] {
        self.0.as_slice().expect("the matrix is row-major")
    }

    /// The rows of a row-major matrix.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values().chunks_exact(self.shape()[1].max(1))
    }

    pub fn view(&self) -> ArrayView2<'_, f32> {
        let [rows, columns] = self.shape();
        let shape = (rows, columns).set_f(self.0.as_slice::<f32>().is_none());
        let values = &self.0.storage()[self.0.layout().start_offset()..][..rows * columns];
        ArrayView2::from_shape(shape, values).expect("the slice has the shape's length")
    }

    /// The sum of the rows of a row-major matrix.
    pub fn column_sums(&self) -> Self {
        let columns = self.shape()[1];
        let mut sums = vec![0.0; columns];
        vectorised!({
            for row in self.rows() {
                for (sum, value) in sums.iter_mut().zip(row) {
                    *sum += value;
                }
            }
        });
        Self::new(sums, [1, columns])
    }
}

impl From<Array2<f32>> for Matrix {
    fn from(array: Array2<f32>) -> Self {
        let (rows, columns) = array.dim();
        let by_rows = array.is_standard_layout();
        let values = array.into_raw_vec_and_offset().0;
        Self::new(
            if by_rows { values } else { transposed(&values, [columns, rows]) },
            [rows, columns],
        )
    }
}

/// The transpose of row-major values.
fn transposed(values: &[f32], [rows, columns]: [usize; 2]) -> Vec<f32> {
    let mut result = vec![0.0; values.len()];
    transpose::transpose(values, &mut result, columns, rows);
    result
}

/// `rows` copies of a one-row matrix.
pub fn repeated(row: &Matrix, rows: usize) -> Array2<f32> {
    let shape = (rows, row.shape()[1]);
    Array2::from_shape_vec(shape, row.values().repeat(rows)).expect("the matrix has one row")
}

/// The product, stored so that the larger operand need not be rearranged.
pub fn product(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    let by_columns = right.strides()[1] != 1 && right.len() > left.len();
    product_in(if by_columns { Order::ColumnMajor } else { Order::RowMajor }, left, right)
}

/// The product, stored in `order`.
#[allow(unsafe_code)]
pub fn product_in(order: Order, left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    let mut result = Array2::uninit((left.nrows(), right.ncols()).set_f(order.is_column_major()));
    // SAFETY: the view is of an owned array, and without `add` gemm writes every element and reads
    // none. Zeroing first would cost a pass over the memory.
    unsafe {
        multiply(result.raw_view_mut().cast(), false, left, right);
        result.assume_init()
    }
}

/// `sum += left · right`.
#[allow(unsafe_code)]
pub fn add_product(mut sum: ArrayViewMut2<f32>, left: ArrayView2<f32>, right: ArrayView2<f32>) {
    // SAFETY: a mutable view is initialised, and cannot overlap the other two.
    unsafe { multiply(sum.raw_view_mut(), true, left, right) }
}

/// Writes or adds the product to `out`, on the calling thread.
///
/// # Safety
/// `out` must be writable, overlap neither operand, and be initialised if `add`.
#[allow(unsafe_code)]
unsafe fn multiply(
    mut out: RawArrayViewMut<f32, Ix2>,
    add: bool,
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
) {
    let (rows, inner) = left.dim();
    let columns = right.ncols();
    assert_eq!((out.dim(), right.nrows()), ((rows, columns), inner));
    // SAFETY: gemm has only a raw-pointer interface. Each pointer comes with the strides of its own
    // view, and the shapes agree.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            inner,
            out.as_mut_ptr(),
            out.strides()[1],
            out.strides()[0],
            add,
            left.as_ptr(),
            left.strides()[1],
            left.strides()[0],
            right.as_ptr(),
            right.strides()[1],
            right.strides()[0],
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}

/// Appends `value` of each pair of elements, without first filling the space with zeros.
#[inline(always)]
#[allow(unsafe_code)]
pub fn extend_pairs(
    out: &mut Vec<f32>,
    left: &[f32],
    right: &[f32],
    value: impl Fn(f32, f32) -> f32,
) {
    assert_eq!(left.len(), right.len());
    let slots = &mut out.spare_capacity_mut()[..left.len()];
    for ((slot, left), right) in slots.iter_mut().zip(left).zip(right) {
        slot.write(value(*left, *right));
    }
    // SAFETY: the loop wrote exactly these elements. `Vec::extend` would do the same, but it is not
    // always inlined, and then runs without the caller's SIMD instructions.
    unsafe { out.set_len(out.len() + left.len()) }
}
