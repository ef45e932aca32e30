import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.custom.CustomAnalyzer;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.util.QueryBuilder;

/**
 * Arguments: a folder with synonyms.txt, notes.txt and queries.txt, and a tokeniser's name.
 * For each query it prints the numbers of the notes found without the synonyms, and with them.
 */
public class LuceneSearch {
    public static void main(String[] args) throws IOException {
        Path folder = Path.of(args[0]);
        Analyzer plain = analysis(folder, args[1]).build();
        Analyzer expanding = analysis(folder, args[1])
            .addTokenFilter("synonymGraph", "synonyms", "synonyms.txt", "format", "solr",
                "ignoreCase", "true", "tokenizerFactory", factoryOf(args[1]))
            .build();
        var directory = new ByteBuffersDirectory();
        try (var writer = new IndexWriter(directory, new IndexWriterConfig(plain))) {
            for (String note : Files.readAllLines(folder.resolve("notes.txt"))) {
                writer.addDocument(List.of(new TextField("text", note, Field.Store.NO)));
            }
        }
        var searcher = new IndexSearcher(DirectoryReader.open(directory));
        for (String query : Files.readAllLines(folder.resolve("queries.txt"))) {
            System.out.println(List.of(find(searcher, plain, query), find(searcher, expanding, query)));
        }
    }

    static CustomAnalyzer.Builder analysis(Path folder, String tokeniser) throws IOException {
        return CustomAnalyzer.builder(folder).withTokenizer(tokeniser).addTokenFilter("lowercase");
    }

    static String factoryOf(String tokeniser) {
        return org.apache.lucene.analysis.util.TokenizerFactory.lookupClass(tokeniser).getName();
    }

    static List<Integer> find(IndexSearcher searcher, Analyzer analyzer, String text) throws IOException {
        List<Integer> notes = new ArrayList<>();
        var query = new QueryBuilder(analyzer).createPhraseQuery("text", text);
        for (ScoreDoc hit : searcher.search(query, 100).scoreDocs) notes.add(hit.doc);
        Collections.sort(notes);
        return notes;
    }
}
