type OfText = (text: string) => string;
type OfTexts = (first: string, second: string) => string;
type OfCount = (count: number) => string;
type OfCounts = (first: number, second: number) => string;
type OfStepAndCount = (step: string, count: number) => string;
