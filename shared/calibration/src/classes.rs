//! How many images each class has, and evening that out.

/// How many of the labels each class has.
pub fn class_sizes(labels: impl Iterator<Item = usize>, classes: usize) -> Vec<usize> {
    let mut sizes = vec![0; classes];
    labels.for_each(|label| sizes[label] += 1);
    sizes
}

/// Every image once, and more of a class that is smaller than the mean, by their ratio to the power of `balance`.
pub fn balanced(labels: &[usize], classes: usize, balance: f64) -> Vec<usize> {
    let mean = labels.len() as f64 / classes as f64;
    let sizes = class_sizes(labels.iter().copied(), classes);
    let mut owed = vec![0.0; classes];
    let mut images = Vec::new();
    for (image, &label) in labels.iter().enumerate() {
        owed[label] += (mean / sizes[label] as f64).powf(balance).max(1.0);
        images.extend(std::iter::repeat_n(image, owed[label] as usize));
        owed[label] = owed[label].fract();
    }
    images
}
